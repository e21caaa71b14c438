"""`sparring cancel`."""

import time

import click

from sparring.domain.errors import SparringError
from sparring.domain.wording import count
from sparring.history.store import History
from sparring.project.folder import Project

_PATIENCE_SECONDS = 30


@click.command()
@click.argument("run_id", metavar="ID")
def command(run_id: str) -> None:
    """Stop a run that another process is playing. Its finished trials are kept."""
    with History(Project.find().root) as history:
        run = history.ask_to_stop(run_id)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (run := history.header(run.id)).status == "running":
            if time.monotonic() > deadline:
                raise SparringError(f"run {run.id} was asked to stop, and has not stopped yet")
            time.sleep(0.05)
    click.echo(f"Run {run.id} is {run.status}, with {count(run.totals.trials, 'trial')} kept.")
