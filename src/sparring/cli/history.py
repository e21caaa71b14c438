"""`sparring history`."""

from itertools import islice
from pathlib import Path
from typing import get_args

import click
from msgspec.structs import asdict

from sparring.cli import flags
from sparring.domain.results import Run, Status
from sparring.domain.wording import describe_totals
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.reports.columns import columns
from sparring.reports.files import STANDARD_OUTPUT

_LEFT_TO_SHOW = ("simulations", "config")


@click.command()
@click.option("--status", type=click.Choice(get_args(Status)), help="Only runs with this status.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=100,
    metavar="N",
    help="The newest N (100); 0 is all.",
)
@flags.json_file
def command(status: Status | None, limit: int, json: Path | None) -> None:
    """List past runs, newest first."""
    with History(Project.find().root) as history:
        found = history.headers(status)
        runs = list(islice(found, limit or None))
        has_more = next(found, None) is not None
    if json:
        rows = [{k: v for k, v in asdict(run).items() if k not in _LEFT_TO_SHOW} for run in runs]
        flags.write_json(json, rows)
    if json != STANDARD_OUTPUT:
        click.echo(columns([("ID", "STATUS", "OUTCOME", "TRIALS", "WHAT"), *map(_row, runs)]))
    if has_more:
        click.echo("There are older runs; --limit 0 lists them all.", err=True)


def _row(run: Run) -> tuple[str, ...]:
    what = f"{run.label} (variant {run.variant})" if run.variant else run.label
    outcome = "" if run.status == "running" else run.outcome
    return run.id, run.status, outcome, describe_totals(run.totals), what
