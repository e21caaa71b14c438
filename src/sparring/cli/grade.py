"""`sparring grade`."""

from pathlib import Path
from typing import Any

import click

from sparring.cli import flags
from sparring.domain.outcome import exit_code
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports


@click.command()
@click.argument("file", metavar="FILE.jsonl", type=click.Path(path_type=Path))
@click.option(
    "--simulation",
    required=True,
    metavar="NAME",
    shell_complete=flags.simulation_names,
    help="Whose questions to ask.",
)
@flags.grading
def command(file: Path, simulation: str, **given: Any) -> int:
    """Put a simulation's questions to imported conversations, one on each line."""
    from sparring.cli.playing import play_and_report
    from sparring.runs.regrading import plan_import

    reports = flags.reports_from(given)
    with without_stale_reports(reports, [str(file), simulation]):
        plan, engine = plan_import(Project.find(), file, simulation, flags.options_from(given))
        return exit_code(play_and_report(plan, reports, engine=engine))
