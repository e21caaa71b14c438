"""Add up one simulation's trials as they end, in memory that does not grow with them."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from sparring.domain.base import Value
from sparring.domain.finding import FindingKind
from sparring.domain.outcome import WORST_FIRST, merely_did_not_come_up, simulation_outcome
from sparring.domain.results import (
    Cause,
    Latency,
    Outcome,
    QuestionRate,
    SimulationResult,
    Totals,
    Trial,
)
from sparring.domain.sequential import SequentialTest
from sparring.domain.simulation import Simulation
from sparring.domain.statistics import pass_hat_k, wilson
from sparring.domain.usage import Meter
from sparring.domain.wording import cause_of

_MOST_CAUSES = 20
_VARYING = re.compile(r"[0-9a-f-]{8,}|\d{4,}|\d+\.\d+")  # ids and times, but not HTTP statuses


class Planned(Value, frozen=True, kw_only=True):
    """A simulation as one run is to play it."""

    simulation: Simulation
    runs: int
    fingerprint: str
    path: str | None = None
    command: str = ""
    sequential: bool = False
    missing: int = 0
    """Further trials that count as unplayed: those that a regraded run never played."""


class Tally:
    def __init__(self, planned: Planned) -> None:
        self.planned = planned
        required = planned.simulation.pass_rate
        self._test = SequentialTest(required, planned.runs) if planned.sequential else None
        self._outcomes: dict[Outcome, int] = {}
        self._questions: dict[tuple[int, FindingKind, str], list[int]] = {}
        self._causes: dict[str, Cause] = {}
        self._problems: set[str] = set()
        self._untold = self._unexcused = False
        self._meter = Meter()
        self._latency = _Mean()
        self._first_token = _Mean()

    @property
    def decided(self) -> bool:
        """Whether `--sequential` needs no more trials."""
        return self._test is not None and self._test.decision is not None

    def add(self, trial: Trial) -> None:
        self._outcomes[trial.outcome] = self._outcomes.get(trial.outcome, 0) + 1
        self._meter.add_all(trial.usage)
        if self._test:
            self._test.add(trial.index, trial.outcome)
        for at, finding in enumerate(trial.findings):
            counts = self._questions.setdefault((at, finding.kind, finding.ask), [0, 0, 0])
            counts[2 if finding.held is None else not finding.held] += 1
            self._untold |= finding.answer == "could not tell" and not finding.waived
            if finding.problem:
                self._problems.add(finding.problem)
        for turn in trial.turns:
            self._latency.add(turn.latency_ms)
            self._first_token.add(turn.first_token_ms)
        if trial.outcome != "passed":
            self._add_cause(trial)
            self._unexcused |= trial.outcome == "inconclusive" and not merely_did_not_come_up(trial)

    def result(self) -> SimulationResult:
        planned, simulation = self.planned, self.planned.simulation
        totals = Totals.of(self._outcomes)
        decided = self._test.decision if self._test else None
        unplayed = 0 if decided else planned.runs + planned.missing - totals.trials
        unwatched = "unwatched" in self._problems
        outcome = simulation_outcome(
            totals, simulation.pass_rate, unplayed=unplayed, unwatched=unwatched, decided=decided
        )
        excused = outcome == "inconclusive" and not (unplayed or unwatched or self._unexcused)
        mean = self._latency.mean
        return SimulationResult(
            name=simulation.name,
            who=simulation.who,
            outcome=outcome,
            totals=totals,
            pass_rate=totals.pass_rate,
            interval=wilson(totals.passed, totals.settled),
            pass_hat_k=pass_hat_k(totals.passed, totals.settled),
            required_rate=simulation.pass_rate,
            planned=planned.runs + planned.missing,
            unplayed=unplayed,
            decided_early=decided,
            quarantine=simulation.quarantine or None,
            gates=not (simulation.quarantine or excused),
            broken="broken question" in self._problems,
            untold=self._untold,
            fingerprint=planned.fingerprint,
            path=planned.path,
            command=planned.command,
            questions=[_rate(kind, ask, *n) for (_, kind, ask), n in self._questions.items()],
            causes=sorted(
                self._causes.values(), key=lambda c: (WORST_FIRST.index(c.outcome), -c.count)
            ),
            latency=None
            if mean is None
            else Latency(mean, self._latency.most, self._first_token.mean),
            usage=self._meter.usage(),
        )

    def _add_cause(self, trial: Trial) -> None:
        reason = cause_of(trial)
        key = _VARYING.sub("", reason) if trial.outcome == "error" else reason
        if key not in self._causes and len(self._causes) >= _MOST_CAUSES:
            key, reason = trial.outcome, "other causes"
        known = self._causes.get(key)
        if known and known.example < trial.index:
            self._causes[key] = replace(known, count=known.count + 1)
        else:
            count = known.count + 1 if known else 1
            self._causes[key] = Cause(
                outcome=trial.outcome, reason=reason, count=count, example=trial.index
            )


def overall_latency(results: Iterable[SimulationResult]) -> Latency | None:
    """The simulations' means, weighted by their trials."""
    timed = [(result.latency, result.totals.trials) for result in results if result.latency]
    if not timed:
        return None
    streamed = [(one.first_token_ms, n) for one, n in timed if one.first_token_ms is not None]
    return Latency(
        _weighted([(one.mean_ms, n) for one, n in timed]),
        max(one.max_ms for one, _ in timed),
        _weighted(streamed) if streamed else None,
    )


def _weighted(pairs: list[tuple[float, int]]) -> float:
    return sum(value * weight for value, weight in pairs) / sum(weight for _, weight in pairs)


def _rate(kind: FindingKind, ask: str, held: int, broken: int, unsettled: int) -> QuestionRate:
    rate = held / (held + broken) if held + broken else None
    return QuestionRate(
        ask=ask, kind=kind, held=held, broken=broken, unsettled=unsettled, pass_rate=rate
    )


class _Mean:
    __slots__ = ("count", "most", "total")

    def __init__(self) -> None:
        self.count, self.total, self.most = 0, 0.0, 0.0

    def add(self, value: float | None) -> None:
        if value is not None:
            self.count += 1
            self.total += value
            self.most = max(self.most, value)

    @property
    def mean(self) -> float | None:
        return round(self.total / self.count, 2) if self.count else None
