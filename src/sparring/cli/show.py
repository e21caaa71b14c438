"""`sparring show`."""

from typing import Any

import click

from sparring.cli import flags
from sparring.domain.card import card_lines
from sparring.domain.errors import SetupError, did_you_mean
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports, write_reports
from sparring.reports.terminal import result_lines, terminal_for


@click.command()
@click.argument("run_id", metavar="ID", default="last")
@click.argument("name", required=False, shell_complete=flags.simulation_names)
@flags.reports
def command(run_id: str, name: str | None, **given: Any) -> None:
    """Show a run, or with NAME every conversation of one simulation. `last` is an ID."""
    reports = flags.reports_from(given)
    terminal = terminal_for(reports)
    with without_stale_reports(reports), History(Project.find().root) as history:
        run = history.run(run_id)
        results = {result.name: result for result in run.simulations}
        if name is None:
            terminal.started(run)
            terminal.finished(run, history)
        elif name not in results:
            raise SetupError(f"run {run.id} has no {name!r}; {did_you_mean(name, results)}")
        else:
            for trial in history.trials(run.id, name):
                terminal.say([*card_lines(results[name], trial, whole=True), ("plain", "")])
            terminal.say(result_lines(results[name]))
        write_reports(run, history, reports)
