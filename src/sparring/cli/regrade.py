"""`sparring regrade`."""

from typing import Any

import click

from sparring.cli import flags
from sparring.domain.outcome import exit_code
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports


@click.command()
@click.argument("run_id", metavar="ID")
@flags.grading
def command(run_id: str, **given: Any) -> int:
    """Put today's questions to a stored run's conversations, without the app."""
    from sparring.cli.playing import play_and_report
    from sparring.runs.regrading import plan_regrade

    reports = flags.reports_from(given)
    with without_stale_reports(reports):
        project = Project.find()
        with History(project.root) as history:
            plan, engine = plan_regrade(project, history, run_id, flags.options_from(given))
            return exit_code(play_and_report(plan, reports, engine=engine))
