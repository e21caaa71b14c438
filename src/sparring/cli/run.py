"""`sparring run`."""

from contextlib import suppress
from threading import Thread
from typing import Any

import click

from sparring.cli import COMMANDS, flags
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.outcome import exit_code
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports
from sparring.runs.plan import Plan, make_plan


@click.command()
@flags.names
@flags.selection
@flags.runs
@flags.concurrency
@flags.config
@flags.strict
@click.option("--sequential", is_flag=True, help="Stop a simulation once its verdict is clear.")
@flags.max_cost
@click.option("--resume", metavar="ID", help="Play what that run is missing.")
@click.option("--baseline", metavar="RUN", help="Fail only on what is worse than in that run.")
@flags.engine
@flags.reports
def command(names: tuple[str, ...], resume: str | None, **given: Any) -> int:
    """Play simulations against the app. With no names, the smoke tier."""
    # A third of this import is OpenSSL reading certificates, which it does beside our files.
    Thread(target=__import__, args=["aiohttp"]).start()
    reports = flags.reports_from(given)
    with without_stale_reports(reports, [*names, given["baseline"] or _baseline_of(resume)]):
        plan = _plan(names, resume, given)
        from sparring.cli.playing import play_and_report

        return exit_code(play_and_report(plan, reports))


def _baseline_of(resume: str | None) -> str | None:
    if resume:
        with suppress(SetupError), History(Project.find().root) as history:
            return history.options(history.header(resume).id).get("baseline")
    return None


def _plan(names: tuple[str, ...], resume: str | None, given: dict[str, Any]) -> Plan:
    options = flags.options_from(given)
    try:
        project = Project.find()
        if resume is None:
            return make_plan(project, names, options)
    except SetupError as error:
        raise _perhaps_a_command(error, names) from None
    if names:
        raise SetupError("--resume plays what the run had planned; leave out the names")
    from sparring.runs.resume import plan_resume

    with History(project.root) as history:
        return plan_resume(project, history, resume, options)


def _perhaps_a_command(error: SetupError, names: tuple[str, ...]) -> SetupError:
    """`sparring histroy` arrives here as the name of a simulation."""
    unknown = names and error.problems[-1].startswith(("no simulation or", "no sparring.yaml"))
    if unknown and names[0] in COMMANDS:
        return SetupError(f"put the command first: sparring {names[0]} [OPTIONS]")
    if unknown and (cure := did_you_mean(names[0], COMMANDS)).startswith("did"):
        return SetupError(*error.problems, f"if {names[0]!r} is a command: {cure}")
    return error
