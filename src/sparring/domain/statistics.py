"""Intervals and significance tests on counts of passed trials."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import comb, erfc, sqrt
from typing import NamedTuple

Z_95 = 1.959963984540054
_MOST_KS = 20


class Table(NamedTuple):
    """One simulation's settled trials in two runs."""

    passed_before: int
    settled_before: int
    passed_after: int
    settled_after: int

    @property
    def shift(self) -> float:
        """Passes in the second run beyond those that an unchanged rate would give it."""
        gain = self.passed_after * self.settled_before - self.passed_before * self.settled_after
        return gain / (self.settled_before + self.settled_after)

    @property
    def variance(self) -> float:
        """Of `shift`, when the rate is unchanged."""
        settled = self.settled_before + self.settled_after
        passed = self.passed_before + self.passed_after
        margins = self.settled_before * self.settled_after * passed * (settled - passed)
        return margins / (settled**2 * (settled - 1))


def wilson(passed: int, settled: int) -> tuple[float, float] | None:
    """The 95% Wilson score interval of a pass rate; None when nothing settled."""
    if not settled:
        return None
    centre = passed + Z_95**2 / 2
    reach = Z_95 * sqrt(passed * (settled - passed) / settled + Z_95**2 / 4)
    scale = settled + Z_95**2
    # Rounding must not leave a perfect rate just outside its own interval.
    low = (centre - reach) / scale if passed else 0.0
    high = (centre + reach) / scale if passed < settled else 1.0
    return low, high


def pass_hat_k(passed: int, settled: int) -> dict[int, float]:
    """The chance that k trials all pass, for k up to 20 and for all that settled."""
    ks = range(1, settled + 1) if settled <= _MOST_KS else [*range(1, _MOST_KS + 1), settled]
    return {k: comb(passed, k) / comb(settled, k) for k in ks}


def fisher_exact(table: Table) -> float:
    """The two-sided p-value: the chance of a table no likelier than this one."""
    return _p_values_like(table)[table.passed_before]


def smallest_p(table: Table) -> float:
    """The least that `fisher_exact` can give for any table with these margins."""
    return min(_p_values_like(table).values())


def tarone_level(tables: Sequence[Table], alpha: float) -> float:
    """Bonferroni's level for each test, not counting tables that could never reach it."""
    floors = sorted(smallest_p(table) for table in tables)
    tests = 1
    while tests < len(floors) and floors[tests] <= alpha / tests:
        tests += 1
    return alpha / tests


def cochran_mantel_haenszel(tables: Iterable[Table]) -> float:
    """The continuity-corrected p-value of a shift that the tables have in common."""
    shift = variance = 0.0
    for table in tables:
        shift += table.shift
        variance += table.variance
    if not variance:
        return 1.0
    return erfc(max(abs(shift) - 0.5, 0) / sqrt(2 * variance))


def _p_values_like(table: Table) -> dict[int, float]:
    passed = table.passed_before + table.passed_after
    return _p_values(table.settled_before, table.settled_after, passed)


@lru_cache(maxsize=256)
def _p_values(before: int, after: int, passed: int) -> dict[int, float]:
    """Fisher's p-value for each share of the passes that the first run could hold."""
    first = max(0, passed - after)
    # Whole numbers, so that equally likely tables tie exactly.
    ways = {first: comb(before, first) * comb(after, passed - first)}
    for held in range(first, min(before, passed)):
        grown = ways[held] * (before - held) * (passed - held)
        ways[held + 1] = grown // ((held + 1) * (after - passed + held + 1))
    total, running, no_likelier = sum(ways.values()), 0, {}
    for count in sorted(ways.values()):
        running += count
        no_likelier[count] = running
    return {held: no_likelier[count] / total for held, count in ways.items()}
