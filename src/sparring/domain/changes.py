"""What a comparison of two runs says: the shapes of `compare --json`."""

from typing import Literal

from sparring.domain.base import Value
from sparring.domain.results import Latency, Outcome, Totals
from sparring.domain.usage import Usage

Change = Literal["better", "worse", "no clear change", "not comparable"]

OVERALL = "(overall)"
"""Stands for the whole run among the names of what got worse."""


class Sample(Value, frozen=True, kw_only=True):
    """One simulation in one of the two runs."""

    outcome: Outcome
    totals: Totals
    pass_rate: float | None
    interval: tuple[float, float] | None
    usage: Usage
    latency: Latency | None


class SimulationChange(Value, frozen=True, kw_only=True):
    name: str
    verdict: Change
    reason: str = ""
    """Why it is not comparable, or why the verdict says little."""
    p_value: float | None = None
    too_few: bool = False
    """No result at all could have been called a change, with so few trials."""
    quarantined: bool = False
    before: Sample | None
    after: Sample | None


class Side(Value, frozen=True, kw_only=True):
    """One of the two runs."""

    id: str
    variant: str | None
    started: str
    totals: Totals
    pass_rate: float | None
    usage: Usage
    mean_latency_ms: float | None


class Comparison(Value, frozen=True, kw_only=True):
    format: int = 1
    overall: Change
    p_value: float | None
    level: float
    """The p-value that one simulation must reach, after Tarone's correction."""
    could_show_nothing: bool
    runs_needed: int | None
    """Where samples were too small: the fewest runs that can show each simulation collapse."""
    before: Side
    after: Side
    notes: list[str]
    simulations: list[SimulationChange]

    @property
    def worse(self) -> list[str]:
        """What got worse and gates: simulations' names, then `OVERALL`."""
        names = [s.name for s in self.simulations if s.verdict == "worse" and not s.quarantined]
        return [*names, OVERALL] if self.overall == "worse" else names

    @property
    def exit_code(self) -> int:
        if self.worse:
            return 1
        return 3 if self.could_show_nothing else 0
