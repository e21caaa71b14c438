"""`sparring prune`."""

from datetime import UTC, datetime, timedelta

import click

from sparring.domain.errors import SetupError
from sparring.domain.wording import count
from sparring.history.store import History
from sparring.project.folder import Project


@click.command()
@click.option("--keep", type=click.IntRange(0), metavar="N", help="Keep the newest N runs.")
@click.option(
    "--older-than", type=click.IntRange(0, 36500), metavar="DAYS", help="Delete only older runs."
)
def command(keep: int | None, older_than: int | None) -> None:
    """Delete old runs from history. A run in progress is never deleted."""
    if keep is None and older_than is None:
        raise SetupError("say what to delete, with --keep N, --older-than DAYS or both")
    before = None
    if older_than is not None:
        before = (datetime.now(UTC) - timedelta(days=older_than)).isoformat()
    with History(Project.find().root) as history:
        click.echo(f"Deleted {count(history.prune(keep or 0, before), 'run')}.")
