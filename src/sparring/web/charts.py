"""What the pictures draw: pass rates over time, and questions by trials."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sparring.domain.finding import Finding
from sparring.domain.results import QuestionRate, Trial
from sparring.domain.statistics import wilson
from sparring.history.store import Point


class Dot(NamedTuple):
    point: Point
    rate: float | None
    interval: tuple[float, float] | None
    x: float
    """As a share of the width."""


def dots(newest_first: Sequence[Point]) -> list[Dot]:
    """Oldest on the left, evenly spaced."""
    gaps = len(newest_first) - 1
    return [
        Dot(
            point,
            point.passed / point.settled if point.settled else None,
            wilson(point.passed, point.settled),
            0.03 + 0.94 * at / gaps if gaps else 0.03,
        )
        for at, point in enumerate(reversed(newest_first))
    ]


def grid(
    questions: Sequence[QuestionRate], trials: Sequence[Trial]
) -> list[tuple[QuestionRate, dict[int, Finding]]]:
    """Each question with its finding in each trial. A trial that erred may lack some."""
    found: dict[tuple[str, str, int], dict[int, Finding]] = defaultdict(dict)
    for trial in trials:
        for key, finding in zip(_keys(trial.findings), trial.findings, strict=True):
            found[key][trial.index] = finding
    return [(rate, found[key]) for key, rate in zip(_keys(questions), questions, strict=True)]


def _keys(items: Sequence[Finding | QuestionRate]) -> list[tuple[str, str, int]]:
    """Two questions with the same wording are told apart by their order."""
    seen: Counter[tuple[str, str]] = Counter()
    keys: list[tuple[str, str, int]] = []
    for item in items:
        seen[item.kind, item.ask] += 1
        keys.append((item.kind, item.ask, seen[item.kind, item.ask]))
    return keys
