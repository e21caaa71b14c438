"""`sparring compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from sparring.cli import flags
from sparring.domain.comparison import compare
from sparring.domain.errors import SetupError, SparringError, did_you_mean
from sparring.domain.results import Run
from sparring.domain.wording import one_line
from sparring.history.store import History
from sparring.project.config import config_to_store, load_config, variant_names
from sparring.project.folder import Project
from sparring.reports.comparison import describe
from sparring.reports.files import STANDARD_OUTPUT, without_stale_reports
from sparring.runs.baseline import find_run
from sparring.runs.plan import Plan, make_plan

NO_VARIANT = "default"
_CHOOSING = ("runs", "suite", "standard", "full")


@click.command()
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@flags.names
@flags.selection
@flags.runs
@flags.concurrency
@flags.max_cost
@flags.json_file
def command(before: str, after: str, names: tuple[str, ...], **given: Any) -> int:
    """Say whether B is better or worse than A: run IDs, --json files or variants.

    A variant (`default` for none) stands for its latest completed run with today's config. With
    names, a tier, a suite or --runs, that run must have played the same. A variant with no such run
    is played first.
    """
    json = given["json"]
    with without_stale_reports({"json": json}, [before, after, *names]):
        # Both are found before either is played, which would change what `last` means.
        sides = [_find(side, names, given) for side in (before, after)]
        comparison = compare(*(s if isinstance(s, Run) else _play(s, json) for s in sides))
        click.echo(describe(comparison), err=json == STANDARD_OUTPUT)
        if json:
            flags.write_json(json, comparison)
    return comparison.exit_code


def _find(side: str, names: Sequence[str], given: dict[str, Any]) -> Run | Plan:
    if Path(side).is_file() or side.endswith(".json"):
        with History(None) as nothing:  # Files compare outside a project too.
            return find_run(nothing, side)
    project = Project.find()
    variants = variant_names(project)
    with History(project.root) as history:
        if side in (*variants, NO_VARIANT):
            variant = side if side in variants else None
            return _of_variant(project, history, names, given | {"variant": variant})
        try:
            return history.run(side)
        except SetupError as error:
            cure = did_you_mean(side, [NO_VARIANT, *variants])
            raise SetupError(*error.problems, f"if {side!r} is a variant: {cure}") from None


def _of_variant(
    project: Project, history: History, names: Sequence[str], given: dict[str, Any]
) -> Run | Plan:
    options = flags.options_from(given)
    chosen = bool(names) or any(given[flag] for flag in _CHOOSING)
    plan = make_plan(project, names, options) if chosen else None
    for run in history.headers("completed"):
        if run.variant == options.variant and _stands_for_its_variant(project, history, run, plan):
            variant = one_line(run.variant or NO_VARIANT)
            click.echo(f"{variant}: using its latest completed run, {run.id}", err=True)
            return history.run(run.id)
    return plan or make_plan(project, names, options)


def _stands_for_its_variant(
    project: Project, history: History, run: Run, plan: Plan | None
) -> bool:
    """Not a `try`, a regrading, or a run of a config that `--set` or an edit has changed."""
    options = history.options(run.id)
    if options.get("settings") or options.get("overrides") or not options.get("replayable", True):
        return False
    today = load_config(project, run.variant, calls_app=False)
    if history.run(run.id).config != config_to_store(project, today):
        return False
    played = history.planned(run.id)
    if plan is None:
        return any(planned.path for planned in played)
    then, now = (
        {(p.simulation.name, p.fingerprint, p.runs, p.sequential) for p in side}
        for side in (played, plan.planned)
    )
    return then == now


def _play(plan: Plan, json_file: Path | None) -> Run:
    from sparring.cli.playing import play_and_report
    from sparring.reports.terminal import terminal_for

    run = play_and_report(plan, {}, terminal_for({"json": json_file}))
    if run.status == "cancelled":
        raise click.Abort
    if run.status != "completed":
        raise SparringError(f"run {run.id} did not finish, so nothing was compared")
    return run
