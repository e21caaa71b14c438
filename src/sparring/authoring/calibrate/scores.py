"""Turn a judge's verdicts on labelled rows into figures."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from sparring.authoring.rows import Row
from sparring.domain.base import Value
from sparring.domain.finding import Answer, Verdict
from sparring.domain.outcome import criterion_held
from sparring.domain.statistics import wilson
from sparring.domain.usage import Usage


class Judged(Value, frozen=True):
    place: str
    row: Row
    verdict: Verdict

    @property
    def said(self) -> Literal["yes", "no"] | None:
        """The answer as it is scored; None when it settles nothing."""
        if self.verdict.answer == "could not tell":
            return None
        if self.row.asked_as == "criterion":
            return "yes" if criterion_held(self.verdict) else "no"
        return "yes" if self.verdict.answer == "yes" else "no"

    @property
    def quotes_evidence(self) -> bool:
        return any(self.row.turn_of(at) == self.verdict.turn for at in self.row.evidence_turns)


class Miss(Value, frozen=True, kw_only=True):
    """A row that the judge got wrong, or did not settle."""

    place: str
    id: str | int
    ask: str
    gold: str
    answer: Answer
    quote: str | None
    why: str


class Figures(Value, frozen=True, kw_only=True):
    """A share is None when there is nothing for it to be a share of."""

    judged: int
    settled: int
    right: int
    accuracy: float | None
    """Of the settled rows."""
    interval: tuple[float, float] | None
    coverage: float | None
    """Of the judged rows, those settled."""
    false_yes: float | None
    """Of the judged rows labelled `no`, those answered `yes`."""
    false_no: float | None
    """Of the judged rows labelled `yes`, those answered `no`."""
    kappa: float | None
    """Cohen's agreement beyond chance, on the settled rows."""
    quote_accuracy: float | None
    """Of the right `yes` answers on rows with `evidence_turns`, those that quote such a turn."""


class JudgeScore(Figures, frozen=True, kw_only=True):
    judge: str
    rows: int
    error: str | None
    """Why some rows were not judged. They are in no figure."""
    usage: Usage
    kinds: dict[str, Figures]
    wrong: list[Miss]
    unsettled: list[Miss]


class Calibration(JudgeScore, frozen=True, kw_only=True):
    """The first judge's score, and every judge's."""

    judges: list[JudgeScore]

    @property
    def exit_code(self) -> int:
        return 3 if any(score.error or not score.settled for score in self.judges) else 0


def figures_of(judged: Sequence[Judged]) -> Figures:
    settled = [one for one in judged if one.said]
    right = [one for one in settled if one.said == one.row.gold]
    quoted = [one for one in right if one.said == "yes" and one.row.evidence_turns]
    return Figures(
        judged=len(judged),
        settled=len(settled),
        right=len(right),
        accuracy=_share([one.said == one.row.gold for one in settled]),
        interval=wilson(len(right), len(settled)),
        coverage=_share([one.said is not None for one in judged]),
        false_yes=_share([one.said == "yes" for one in judged if one.row.gold == "no"]),
        false_no=_share([one.said == "no" for one in judged if one.row.gold == "yes"]),
        kappa=_kappa(settled, len(right)),
        quote_accuracy=_share([one.quotes_evidence for one in quoted]),
    )


def figures_by_kind(judged: Sequence[Judged]) -> dict[str, Figures]:
    kinds = defaultdict(list)
    for one in judged:
        if one.row.kind:
            kinds[one.row.kind].append(one)
    return {kind: figures_of(kinds[kind]) for kind in sorted(kinds)}


def miss_of(judged: Judged) -> Miss:
    row, verdict = judged.row, judged.verdict
    return Miss(
        place=judged.place,
        id=row.id,
        ask=row.ask,
        gold=row.gold,
        answer=verdict.answer,
        quote=verdict.quote,
        why=verdict.why,
    )


def _share(cases: Sequence[bool]) -> float | None:
    return sum(cases) / len(cases) if cases else None


def _kappa(settled: Sequence[Judged], right: int) -> float | None:
    rows = len(settled)
    said_yes = sum(one.said == "yes" for one in settled)
    gold_yes = sum(one.row.gold == "yes" for one in settled)
    by_chance = said_yes * gold_yes + (rows - said_yes) * (rows - gold_yes)
    return (right * rows - by_chance) / (rows**2 - by_chance) if by_chance < rows**2 else None
