"""The HTML report, streamed so that memory does not grow with the run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from markupsafe import Markup

from sparring.domain.results import Cause, Run, SimulationResult, Trial
from sparring.reports import gating
from sparring.reports.examples import TrialsOf, examples
from sparring.reports.html.templating import STATIC, STYLESHEET, environment

TRIALS_DRAWN_AT_ONCE = 200
MOST_UNFOLDED = 3


@dataclass(frozen=True)
class Section:
    result: SimulationResult
    trials_of: TrialsOf
    unfolded: bool
    deferred: bool
    """The browser parses it only when it is unfolded."""

    def examples(self) -> list[tuple[Cause, Trial | None]]:
        return examples(self.result, self.trials_of)

    def other_trials(self) -> Iterator[Trial]:
        shown = {cause.example for cause in self.result.causes}
        return (trial for trial in self.trials_of(self.result.name) if trial.index not in shown)


def write(run: Run, trials_of: TrialsOf, out: BinaryIO) -> None:
    template = environment().get_template("report.html")
    pieces = template.generate(
        run=run,
        state=gating.state(run),
        headline=gating.headline(run),
        warnings=gating.warnings(run),
        sections=_sections(gating.worst_first(run), trials_of),
        style=Markup(STYLESHEET.read_text(encoding="utf-8")),
        script=Markup((STATIC / "report.js").read_text(encoding="utf-8")),
    )
    out.writelines(piece.encode() for piece in pieces)


def _sections(results: list[SimulationResult], trials_of: TrialsOf) -> Iterator[Section]:
    drawn = 0
    for at, result in enumerate(results):
        drawn += result.totals.trials
        deferred = at > 0 and drawn > TRIALS_DRAWN_AT_ONCE
        of_interest = result.outcome != "passed" or len(results) == 1
        yield Section(
            result, trials_of, of_interest and at < MOST_UNFOLDED and not deferred, deferred
        )
