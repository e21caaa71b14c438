"""`sparring calibrate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from sparring.authoring.calibrate import Calibration, JudgeScore, calibrate
from sparring.cli import flags, working
from sparring.domain.card import Line
from sparring.domain.wording import count, describe_spend, dollars, one_line
from sparring.project.folder import Project
from sparring.reports.columns import columns
from sparring.reports.files import without_stale_reports

_MOST_MISSES = 20
_MOST_KINDS = 30


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE.jsonl]...")
@click.option("--judge", "judges", multiple=True, metavar="MODEL", help="Repeat to compare judges.")
@flags.concurrency
@flags.config
@flags.max_cost
@flags.json_file
def command(
    files: tuple[Path, ...], judges: tuple[str, ...], json: Path | None, **given: Any
) -> int:
    """Measure the judge against labelled rows. With no file, against the project's marks."""
    with without_stale_reports({"json": json}, map(str, files)):
        project, options = Project.nearest() or Project(Path.cwd()), flags.options_from(given)
        result = working.work_through(
            lambda show: calibrate(project, files, judges, options=options, on_progress=show),
            "rows",
        )
        working.report(_lines(result), json, result)
    return result.exit_code


def _lines(result: Calibration) -> Iterator[Line]:
    for score in result.judges:
        yield from _misses(score)
    if any(score.judged for score in result.judges):
        yield "plain", columns(list(_table(result.judges)))
    for score in result.judges:
        judge = one_line(score.judge)
        yield "faint", f"{judge}: {describe_spend(score.usage)}"
        if score.error:
            missing = f"{score.rows - score.judged:,} of {count(score.rows, 'row')}"
            yield "error", f"ERROR: {judge} left {missing} unjudged: {one_line(score.error, 600)}"


def _table(scores: Sequence[JudgeScore]) -> Iterator[list[str]]:
    yield ["", *(score.judge for score in scores)]
    yield ["rows judged", *(f"{score.judged:,} of {score.rows:,}" for score in scores)]
    yield ["accuracy, of settled rows", *map(_accuracy, scores)]
    yield ["coverage: rows settled", *(_share(score.coverage) for score in scores)]
    yield ["false yes, of `no` rows", *(_share(score.false_yes) for score in scores)]
    yield ["false no, of `yes` rows", *(_share(score.false_no) for score in scores)]
    kappas = ("n/a" if score.kappa is None else f"{score.kappa:.2f}" for score in scores)
    yield ["agreement beyond chance", *kappas]
    yield ["quotes in the right turn", *(_share(score.quote_accuracy) for score in scores)]
    yield ["cost", *(dollars(score.usage.cost_usd) for score in scores)]
    kinds = sorted({kind for score in scores for kind in score.kinds})
    for kind in kinds if 1 < len(kinds) <= _MOST_KINDS else ():
        figures = (score.kinds.get(kind) for score in scores)
        cells = (f"{f.right} right of {f.settled} settled" if f else "" for f in figures)
        yield [f"- {one_line(kind, 40)}", *cells]


def _accuracy(score: JudgeScore) -> str:
    if score.interval is None:
        return "n/a"
    low, high = map(_share, score.interval)
    return f"{_share(score.accuracy)} (95% interval {low} to {high})"


def _share(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def _misses(score: JudgeScore) -> Iterator[Line]:
    if not score.wrong:
        return
    yield "failed", f"{one_line(score.judge)} got {count(len(score.wrong), 'row')} wrong:"
    for miss in score.wrong[:_MOST_MISSES]:
        place = f"{miss.place} {miss.id}".strip()
        yield "plain", f"  {one_line(f'{place}: {miss.ask}', 300)}"
        yield "faint", f"    labelled {miss.gold}, answered {miss.answer}: {one_line(miss.why)}"
        if miss.quote:
            yield "quote", f'    "{one_line(miss.quote)}"'
    if len(score.wrong) > _MOST_MISSES:
        yield "faint", f"  and {len(score.wrong) - _MOST_MISSES} more, which --json lists"
    yield "plain", ""
