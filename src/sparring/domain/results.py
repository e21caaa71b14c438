"""Trials, simulations' results and runs: the shapes of `--json` and of history."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal

from msgspec.structs import replace

from sparring.domain.base import Value
from sparring.domain.finding import Finding, FindingKind
from sparring.domain.transcript import UNWATCHED, Coverage, Event, Message, Transcript, turns_of
from sparring.domain.usage import Role, Spend, Usage

Outcome = Literal["failed", "error", "inconclusive", "passed"]
Ending = Literal[
    "script done",
    "user done",
    "criteria met",
    "criterion broken",
    "halt",
    "handoff",
    "turn limit",
    "single turn",
    "error",
]
Status = Literal["running", "completed", "failed", "cancelled"]


class TurnRecord(Value, frozen=True, omit_defaults=True):
    """What a trial keeps of a turn, beside its words and events."""

    latency_ms: float | None = None
    first_token_ms: float | None = None
    watched: Coverage = UNWATCHED
    handoff: bool | None = None


class Trial(Value, frozen=True, kw_only=True):
    """One conversation played from a simulation."""

    index: int
    outcome: Outcome
    ending: Ending
    error: str | None = None
    transcript: list[Message]
    events: list[Event] | None = None
    """None when nothing watched."""
    findings: list[Finding]
    turns: list[TurnRecord] = []
    cut_short: bool = False
    redacted: bool = False
    """A secret in its transcript or events was replaced by `${NAME}`."""
    usage: dict[Role, Spend] = {}
    seconds: float = 0.0
    flags: list[str] = []
    """Advice about the simulated user. It changes no outcome."""
    replays: int = 0
    """How often it was started afresh because a worker died."""
    stop: Literal["refused", "over budget"] | None = None
    """Why its error stops the whole run. `--resume` plays such a trial again."""

    def as_transcript(self) -> Transcript:
        """The conversation as answerers see it."""
        events = defaultdict(list)
        for event in self.events or ():
            events[event.turn].append(event)
        turns = turns_of(self.transcript)
        for at, record in enumerate(self.turns[: len(turns)]):
            turns[at] = replace(
                turns[at],
                coverage=record.watched,
                handoff=record.handoff,
                latency_ms=record.latency_ms,
                first_token_ms=record.first_token_ms,
            )
        return Transcript(tuple(replace(t, events=tuple(events[t.number])) for t in turns))


class Totals(Value, frozen=True, gc=False):
    trials: int = 0
    passed: int = 0
    failed: int = 0
    inconclusive: int = 0
    error: int = 0

    @property
    def settled(self) -> int:
        return self.passed + self.failed

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.settled if self.settled else None

    @classmethod
    def of(cls, counts: Mapping[Outcome, int]) -> "Totals":
        return cls(sum(counts.values()), **{str(outcome): n for outcome, n in counts.items()})


class QuestionRate(Value, frozen=True, kw_only=True):
    """How one question fared over a simulation's trials."""

    ask: str
    kind: FindingKind
    held: int
    broken: int
    unsettled: int
    pass_rate: float | None


class Cause(Value, frozen=True, kw_only=True):
    """Trials that did not pass for the same reason."""

    outcome: Outcome
    reason: str
    count: int
    example: int
    """The index of the first such trial."""


class Latency(Value, frozen=True, gc=False):
    """Means and the worst case over a simulation's turns."""

    mean_ms: float
    max_ms: float
    first_token_ms: float | None


class SimulationResult(Value, frozen=True, kw_only=True):
    name: str
    who: str
    outcome: Outcome
    totals: Totals
    pass_rate: float | None
    """Of settled trials; None when none settled."""
    interval: tuple[float, float] | None
    pass_hat_k: dict[int, float]
    required_rate: float
    planned: int
    unplayed: int = 0
    decided_early: Literal["passed", "failed"] | None = None
    """The `--sequential` decision, which stands in for the rate."""
    quarantine: str | None = None
    gates: bool = True
    """False when quarantined, or when its questions merely did not come up."""
    broken: bool = False
    """A question of it is broken."""
    untold: bool = False
    """Some answer was `could not tell`."""
    fingerprint: str = ""
    """Changes when what the simulation says or asks changes."""
    path: str | None = None
    """Its file, from the project's folder."""
    command: str = ""
    """The command that plays it again."""
    questions: list[QuestionRate] = []
    causes: list[Cause] = []
    latency: Latency | None = None
    usage: Usage = Usage()
    trials: list[Trial] = []
    """Filled for Python callers. Reports stream trials from history instead."""

    @property
    def too_close_to_call(self) -> bool:
        """Whether the interval spans the required rate, so that the gate is near a coin toss."""
        if self.interval is None or self.required_rate == 1:
            return False
        return self.interval[0] < self.required_rate < self.interval[1]


class Run(Value, frozen=True, kw_only=True):
    """Many trials, and the verdict on them."""

    format: int = 1
    id: str
    status: Status
    outcome: Outcome
    pass_rate: float | None
    totals: Totals
    usage: Usage
    started: str
    """UTC, in ISO 8601."""
    seconds: float = 0.0
    label: str = ""
    """What was run: a tier, a suite, names, or `ad hoc`."""
    variant: str | None = None
    planned: int = 0
    """The most trials that it was to play."""
    strict: bool = False
    baseline: str | None = None
    regressions: list[str] = []
    """What got worse since `baseline`. With a baseline, only these fail the run."""
    error: str | None = None
    """Why the run stopped early."""
    notes: list[str] = []
    config: dict[str, Any] = {}
    """The configuration that it used, with `${NAME}` left unexpanded."""
    simulations: list[SimulationResult] = []

    def __repr__(self) -> str:
        """Brief, since notebooks, pytest and asyncio would spell out every trial."""
        return f"<Run {self.id}: {self.outcome}, {self.totals}>"

    def assert_passed(self) -> None:
        """Raise an `AssertionError` that shows the failure cards, unless the run passed."""
        from sparring.domain.card import explain_run

        __tracebackhide__ = True
        if problems := explain_run(self):
            raise AssertionError(problems)
