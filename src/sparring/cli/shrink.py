"""`sparring shrink`."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from sparring.authoring.shrink import BUDGET, REPEATS, Shrunk, shrink
from sparring.cli import flags, working
from sparring.domain.card import Line
from sparring.domain.wording import count, one_line
from sparring.project.folder import Project
from sparring.project.saving import simulation_tree
from sparring.reports.files import STANDARD_OUTPUT, check_destinations
from sparring.reports.terminal import spending_lines


def _number(flag: str, meaning: str, default: int | None = None) -> Callable[[flags.F], flags.F]:
    kind = click.IntRange(1)
    return click.option(flag, type=kind, metavar="N", default=default, help=meaning)


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("name", shell_complete=flags.simulation_names)
@_number("--trial", "Which trial, counted from 1 (default: the shortest that failed).")
@_number("--question", "Which of its findings, counted from 1.")
@_number("--budget", f"The most conversations to play (default {BUDGET}).", BUDGET)
@_number("--repeats", f"Replays that measure the result (default {REPEATS}).", REPEATS)
@click.option("--save", metavar="NAME", help="The new simulation's name (default NAME-shrunk).")
@flags.concurrency
@flags.config
@flags.max_cost
@click.option("--json", type=flags.FILE, metavar="F", help="Write the simulation to F instead.")
def command(run_id: str, name: str, json: Path | None, **given: Any) -> int:
    """Cut a failed conversation to the fewest messages that still break the same question."""
    check_destinations({"json": json})  # a simulation is no report, so an earlier one stays
    project = Project.find()
    result = working.work_through(
        lambda show: shrink(
            project,
            run_id,
            name,
            trial=given["trial"] and given["trial"] - 1,
            finding=given["question"] and given["question"] - 1,
            budget=given["budget"],
            repeats=given["repeats"],
            save=given["save"] or json is None,
            options=flags.options_from(given),
            on_progress=show,
        ),
        "conversations at most",
    )
    working.report(_lines(result, json), json, simulation_tree(result.simulation))
    return result.exit_code


def _lines(result: Shrunk, json: Path | None) -> Iterator[Line]:
    says = result.simulation.says
    before = count(result.messages_before, "message")
    yield "plain", f'{len(says)} of {before} still break "{one_line(result.ask)}":'
    for number, text in enumerate(says, 1):
        yield "quote", f"  {number}. {one_line(text, 400)}"
    yield "plain", f"It reproduced in {result.reproduced} of {count(result.replays, 'replay')}."
    yield "faint", f"{count(result.conversations, 'conversation')} of a budget of {result.budget}"
    yield from spending_lines(result.usage)
    for note in result.notes:
        yield "inconclusive", one_line(note, 600)
    if result.error:
        yield "error", f"The search stopped early: {one_line(result.error, 600)}"
    if result.path or json != STANDARD_OUTPUT:
        target = shlex.quote(result.simulation.name if result.path else str(json))
        command = f"sparring run {target}{result.flags}"
        yield "plain", one_line(f"Written to {result.path or json}. Play it with: {command}", 900)
