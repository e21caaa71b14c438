"""A run on the terminal: a line as each simulation ends, then failure cards and a summary."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from sparring.domain.card import Line, Tone, simulation_cards
from sparring.domain.outcome import WORST_FIRST, exit_code, exit_code_of
from sparring.domain.results import Run, SimulationResult, Trial
from sparring.domain.tally import overall_latency
from sparring.domain.usage import Usage
from sparring.domain.wording import (
    count,
    describe_latency,
    describe_rate,
    describe_spend,
    describe_totals,
    one_line,
    percent,
    printable,
    remarks,
)
from sparring.history.store import History
from sparring.reports.files import STANDARD_OUTPUT
from sparring.reports.gating import refused_by_strict
from sparring.reports.phrases import chances
from sparring.runs.observer import Observer

if TYPE_CHECKING:
    from sparring.reports.progress import ProgressBar

_MOST_CARDS = 10
_COLOURS: dict[Tone, str] = {
    "failed": "red",
    "error": "magenta",
    "inconclusive": "yellow",
    "passed": "green",
    "quote": "cyan",
}


class Terminal(Observer):
    """A live progress bar where a person is watching, and plain lines anywhere else."""

    def __init__(self, out: TextIO, live: bool = True) -> None:
        self._out = out
        self._coloured = _is_terminal(out) and not os.environ.get("NO_COLOR")
        self._live = live and is_watched(out)
        self._bar: ProgressBar | None = None
        self._said: set[str] = set()
        self._listed: set[str] = set()

    def started(self, run: Run) -> None:
        variant = f", variant {run.variant}" if run.variant else ""
        what = one_line(f"{run.label}{variant}")
        self.say([("plain", f"Run {run.id}: {what}, {count(run.planned, 'trial')}")])
        self.say(self._notes(run))
        if self._live and run.status == "running":
            from sparring.reports.progress import ProgressBar

            self._bar = ProgressBar(self._out, run.planned, run.totals.trials)

    def stored(self, trials: list[tuple[str, Trial]], completed: list[SimulationResult]) -> None:
        if self._bar:
            self._bar.advance(trial.outcome for _, trial in trials)
        self.say(self._results(completed))

    def stop_progress(self) -> None:
        if self._bar:
            self._bar.close()
            self._bar = None

    def finished(self, run: Run, history: History) -> None:
        self.stop_progress()
        self.say(self._results(run.simulations if len(run.simulations) <= 100 else _played(run)))
        self.say([("plain", ""), *_cards(run, history), *self._notes(run), *summary_lines(run)])

    def say(self, lines: Iterable[Line]) -> None:
        text = "".join(f"{self._styled(tone, line)}\n" for tone, line in lines)
        if self._bar:
            self._bar.print(text)
        elif text:
            with suppress(OSError):  # a reader that has left, or a full log, must not stop the run
                self._out.write(text)
                self._out.flush()

    def _styled(self, tone: Tone, line: str) -> str:
        if not self._coloured or tone == "plain":
            return line
        return click.style(line, fg=_COLOURS.get(tone), dim=tone == "faint" or None)

    def _results(self, results: Iterable[SimulationResult]) -> Iterator[Line]:
        for result in results:
            if result.name not in self._listed:
                self._listed.add(result.name)
                yield from result_lines(result)

    def _notes(self, run: Run) -> Iterator[Line]:
        for note in run.notes:
            if note not in self._said:
                self._said.add(note)
                yield "inconclusive", printable(note)


def is_watched(out: TextIO) -> bool:
    """Whether a person is there to see a progress bar."""
    return _is_terminal(out) and not os.environ.get("CI")


def _is_terminal(out: TextIO) -> bool:
    return out.isatty() and os.environ.get("TERM") != "dumb"


def terminal_for(reports: Mapping[str, Path | None]) -> Terminal:
    """A report on standard output has it to itself."""
    return Terminal(sys.stderr if STANDARD_OUTPUT in reports.values() else sys.stdout)


def _played(run: Run) -> list[SimulationResult]:
    return [result for result in run.simulations if result.totals.trials]


def result_lines(result: SimulationResult) -> Iterator[Line]:
    line = f"{result.outcome:<12}  {one_line(result.name)}"
    if result.planned > 1:
        line += f"  {describe_totals(result.totals)}: {describe_rate(result)}"
    yield result.outcome, line
    details = remarks(result)
    if result.totals.settled > 1 and result.totals.failed:
        details.append(chances(result))
    for rate in result.questions:
        if (rate.broken and result.planned > 1) or (rate.unsettled and result.outcome == "passed"):
            unsettled = f", {rate.unsettled} not settled" if rate.unsettled else ""
            details.append(f"held {rate.held}, broken {rate.broken}{unsettled}: {rate.ask}")
    for detail in details:
        yield "faint", f"{'':<12}  - {one_line(detail)}"


def _cards(run: Run, history: History) -> Iterator[Line]:
    troubled = [r for r in run.simulations if r.causes and r.outcome != "passed"]
    troubled.sort(key=lambda r: (not r.gates, WORST_FIRST.index(r.outcome)))
    errors_shown: set[str] = set()
    shown = 0
    for result in troubled:
        if result.outcome == "error" and result.causes[0].reason in errors_shown:
            continue  # an app that is down needs saying once
        if shown < _MOST_CARDS:
            shown += 1
            errors_shown.add(result.causes[0].reason)
            yield from simulation_cards(result, partial(history.trial, run.id, result.name))
    if shown < len(troubled):
        yield "faint", f"{len(troubled) - shown} more did not pass: sparring show {run.id} NAME"


def spending_lines(usage: Usage) -> Iterator[Line]:
    for role, spend in usage.roles.items():
        yield "faint", f"{role} model: {describe_spend(spend)}"


def summary_lines(run: Run) -> Iterator[Line]:
    if run.error:
        yield "error", f"The run stopped early: {one_line(run.error, 600)}"
    if (unplayed := sum(result.unplayed for result in run.simulations)) and run.status != "running":
        yield "plain", f"{count(unplayed, 'trial')} went unplayed: sparring run --resume {run.id}"
    if run.baseline:
        worse = one_line(", ".join(run.regressions), 600) or "nothing"
        yield "failed" if run.regressions else "plain", f"Worse than {run.baseline}: {worse}"
    if untold := refused_by_strict(run):
        yield "inconclusive", f"--strict: `could not tell` in {one_line(', '.join(untold))}"
    yield from spending_lines(run.usage)
    if latency := overall_latency(run.simulations):
        yield "faint", f"app: {describe_latency(latency)}"
    blamed = [result.name for result in run.simulations if exit_code_of(result, run) == 1]
    if blamed:
        yield "failed", f"Failed: {one_line(', '.join(blamed), 600)}"
    verdict = run.outcome if run.status == "completed" else f"{run.outcome} ({run.status})"
    code = "" if run.status == "running" else f"; exit {exit_code(run)}"
    if run.baseline and run.outcome == "failed" and not run.regressions:
        verdict += ", but not clearly worse than the baseline"
    figures = (
        f"{count(len(run.simulations), 'simulation')}, "
        f"{count(run.totals.trials, 'trial')} ({describe_totals(run.totals)}), "
        f"pass rate {percent(run.pass_rate)}, in {run.seconds:.1f} s"
    )
    yield run.outcome, f"{verdict.upper()}: {figures}{code}"
