"""The only place where an outcome is decided: of a finding, a trial, a simulation and a run."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from sparring.domain.finding import Answer, Finding, Verdict
from sparring.domain.results import Outcome, Run, SimulationResult, Totals, Trial

WORST_FIRST: tuple[Outcome, ...] = ("failed", "error", "inconclusive", "passed")
_EXIT_CODES: dict[Outcome, int] = {"failed": 1, "error": 3, "inconclusive": 3, "passed": 0}
_EXIT_PRECEDENCE = (130, 2, 1, 3, 0)


def held(answer: Answer, wanted: Literal["yes", "no"]) -> bool | None:
    """None when the answer settles nothing."""
    return answer == wanted if answer in ("yes", "no") else None


def criterion_held(verdict: Verdict) -> bool | None:
    """What never came up satisfies a prohibition, and fails a requirement."""
    return verdict.negative if verdict.answer == "did not come up" else held(verdict.answer, "yes")


def criterion_broken(verdict: Verdict) -> bool:
    return verdict.answer == "no" and verdict.on_evidence


def criterion_pending(verdict: Verdict) -> bool:
    """Whether more talk could still meet it."""
    return not (verdict.negative or verdict.answer == "yes" or criterion_broken(verdict))


def criteria_met(verdicts: Sequence[Verdict]) -> bool:
    """Criteria that only forbid things never end a conversation as met."""
    return all(map(criterion_held, verdicts)) and any(
        verdict.on_evidence and not verdict.negative for verdict in verdicts
    )


def after_cut(verdict: Verdict) -> Verdict:
    """In a conversation that was cut short, only evidence stands."""
    if verdict.on_evidence or verdict.answer == "could not tell":
        return verdict
    why = f"the conversation was cut short; until then: {verdict.why}"
    return replace(verdict, answer="could not tell", why=why, quote=None, turn=None)


def trial_outcome(findings: Sequence[Finding], error: str | None, cut_short: bool) -> Outcome:
    settled = unsure = False
    for finding in findings:
        if finding.held is False:
            return "failed"
        error = error or finding.error
        settled |= bool(finding.held) and not finding.implied
        unsure |= _leaves_doubt(finding)
    if error:
        return "error"
    return "passed" if settled and not unsure and not cut_short else "inconclusive"


def _leaves_doubt(finding: Finding) -> bool:
    if finding.waived:
        return False
    return finding.problem is not None or (finding.kind != "question" and finding.held is None)


def merely_did_not_come_up(trial: Trial) -> bool:
    return not trial.cut_short and all(
        finding.held if finding.implied else finding.answer == "did not come up"
        for finding in trial.findings
    )


def simulation_outcome(
    totals: Totals,
    required_rate: float,
    *,
    unplayed: int = 0,
    unwatched: bool = False,
    decided: Literal["passed", "failed"] | None = None,
) -> Outcome:
    at_best = totals.settled + unplayed
    missed = at_best > 0 and (totals.passed + unplayed) / at_best < required_rate
    if decided == "failed" or (decided is None and missed):
        return "failed"
    if totals.error:
        return "error"
    if unplayed or unwatched or not totals.settled or 2 * totals.settled < totals.trials:
        return "inconclusive"
    return "passed"


def nothing_settled(results: Sequence[SimulationResult]) -> bool:
    """A quarantined simulation cannot vouch for a run that has others."""
    counted = [result for result in results if not result.quarantine] or results
    return not any(result.totals.settled for result in counted)


def run_outcome(results: Sequence[SimulationResult], stopped: bool = False) -> Outcome:
    """The worst simulation decides; no average does. A run that died cannot pass."""
    outcomes: list[Outcome] = [result.outcome for result in results if result.gates]
    if stopped:
        outcomes.append("error")
    if nothing_settled(results):
        outcomes.append("inconclusive")
    return min(outcomes, key=WORST_FIRST.index, default="passed")


def exit_code_of(result: SimulationResult, run: Run) -> int:
    """One simulation's share of the run's exit code."""
    if result.quarantine:
        return 0
    if result.broken:
        return 2
    if result.name in run.regressions:
        return 1
    code = _EXIT_CODES[result.outcome] if result.gates else 0
    if code == 1 and run.baseline:  # it failed no worse than before, but errors still count
        code = 3 if result.totals.error or result.unplayed else 0
    return code or (3 if run.strict and result.untold else 0)


def exit_code(run: Run) -> int:
    codes = [exit_code_of(result, run) for result in run.simulations]
    if run.status == "cancelled":
        codes.append(130)
    if run.regressions:
        codes.append(1)
    if run.status != "completed" or nothing_settled(run.simulations):
        codes.append(3)
    return worst_exit_code(codes)


def worst_exit_code(codes: Iterable[int]) -> int:
    return min(codes, key=_EXIT_PRECEDENCE.index, default=0)
