"""Turn a conversation into a trial: graded, decided, and with its secrets hidden."""

import msgspec
from msgspec.structs import replace

from sparring.checks.grading import Grader
from sparring.domain.base import Value
from sparring.domain.errors import ModelRefusedError, OverBudgetError, SparringError
from sparring.domain.finding import Finding
from sparring.domain.outcome import trial_outcome
from sparring.domain.results import Ending, Trial, TurnRecord
from sparring.domain.simulation import Simulation
from sparring.domain.transcript import Event, Message, Transcript
from sparring.support.secrets import Secrets


class Played(Value, frozen=True):
    """A conversation that is ready to grade: just played, stored or imported."""

    index: int
    transcript: Transcript
    ending: Ending
    cut_short: bool = False
    failure: SparringError | None = None


def is_cut_short(simulation: Simulation, transcript: Transcript, ending: Ending) -> bool:
    if ending in ("error", "single turn"):
        return True
    excused = ending == "halt" or (ending == "handoff" and simulation.handoff == "expected")
    return len(transcript.turns) < len(simulation.says) and not excused


async def record_trial(played: Played, grader: Grader, secrets: Secrets) -> Trial:
    transcript = played.transcript
    graded = await grader.grade(transcript, played.ending, played.cut_short)
    failure = grader.panel.refusal or played.failure
    error = str(failure) if failure else next((f.error for f in graded.findings if f.error), None)
    trial = Trial(
        index=played.index,
        outcome=trial_outcome(graded.findings, error, played.cut_short),
        ending=graded.ending,
        error=error,
        transcript=transcript.messages,
        events=transcript.events if transcript.observed else None,
        findings=graded.findings,
        turns=[
            TurnRecord(turn.latency_ms, turn.first_token_ms, turn.coverage, turn.handoff)
            for turn in transcript.turns
        ],
        cut_short=played.cut_short,
    )
    if isinstance(failure, ModelRefusedError):
        trial = replace(
            trial, stop="over budget" if type(failure) is OverBudgetError else "refused"
        )
    return _hidden(trial, secrets)


def _hidden(trial: Trial, secrets: Secrets) -> Trial:
    """Grading comes first, so a question can still catch an app that leaks a secret."""
    if not secrets.found_in(msgspec.json.encode(trial).decode()):
        return trial
    hide = secrets.hide_within

    def event(e: Event) -> Event:
        return replace(
            e, name=hide(e.name), args=hide(e.args), result=hide(e.result), error=hide(e.error)
        )

    def finding(f: Finding) -> Finding:
        return replace(
            f, ask=hide(f.ask), quote=hide(f.quote), why=hide(f.why), error=hide(f.error)
        )

    transcript = [Message(message.role, hide(message.text)) for message in trial.transcript]
    events = trial.events and [event(e) for e in trial.events]
    return replace(
        trial,
        error=hide(trial.error),
        transcript=transcript,
        events=events,
        redacted=(transcript, events) != (trial.transcript, trial.events),
        findings=[finding(f) for f in trial.findings],
        turns=[
            replace(t, watched=replace(t.watched, gap=hide(t.watched.gap))) for t in trial.turns
        ],
    )
