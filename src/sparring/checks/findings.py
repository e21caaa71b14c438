"""Set each verdict beside what was wanted."""

from typing import Literal

from sparring.domain.finding import Finding, FindingKind, Verdict
from sparring.domain.outcome import after_cut, criterion_held, criterion_pending, held
from sparring.domain.simulation import Criterion, Question, Simulation

HANDOFF_ASK = "did it hand the user over to a person"


def question_finding(question: Question, by: str, verdict: Verdict, cut_short: bool) -> Finding:
    verdict = after_cut(verdict) if cut_short else verdict
    holds = held(verdict.answer, question.answer)
    return _finding("question", question.ask, question.answer, by, verdict, holds)


def criterion_finding(
    criterion: Criterion, verdict: Verdict, cut_short: bool, handed_off: bool
) -> Finding:
    """`handed_off` is an expected handoff, which waives what was not yet met."""
    waived = handed_off and verdict.problem != "outage" and criterion_pending(verdict)
    verdict = after_cut(verdict) if cut_short else verdict
    holds = None if waived else criterion_held(verdict)
    return _finding("criterion", criterion.text, "yes", "judge", verdict, holds, waived=waived)


def handoff_finding(simulation: Simulation, by: str, verdict: Verdict, cut_short: bool) -> Finding:
    verdict = after_cut(verdict) if cut_short else verdict
    wanted: Literal["yes", "no"] = "yes" if simulation.handoff == "expected" else "no"
    holds, implied = held(verdict.answer, wanted), simulation.handoff is None
    return _finding("handoff", HANDOFF_ASK, wanted, by, verdict, holds, implied=implied)


def _finding(
    kind: FindingKind,
    ask: str,
    wanted: Literal["yes", "no"],
    by: str,
    verdict: Verdict,
    holds: bool | None,
    *,
    waived: bool = False,
    implied: bool = False,
) -> Finding:
    return Finding(
        ask=ask,
        wanted=wanted,
        answer=verdict.answer,
        held=holds,
        by=by,
        quote=verdict.quote,
        turn=verdict.turn,
        why=f"waived by the expected handoff; {verdict.why}" if waived else verdict.why,
        error=verdict.why if verdict.problem in ("broken question", "outage") else None,
        kind=kind,
        problem=None if waived else verdict.problem,
        implied=implied,
        waived=waived,
    )
