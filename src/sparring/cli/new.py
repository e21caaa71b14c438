"""`sparring new`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from sparring.authoring.drafting import FOLDER, LIMIT, Covered, Drafts, draft
from sparring.authoring.drafting.sources import names_a_file
from sparring.cli import flags, working
from sparring.domain.card import Line
from sparring.domain.wording import count, one_line
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports
from sparring.reports.terminal import spending_lines

_MOST_LISTED = 200


@click.command()
@click.argument("sources", nargs=-1, metavar="[DESCRIPTION or FILE]...")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=LIMIT,
    metavar="N",
    help=f"The most rules or transcripts to draft from (default {LIMIT}).",
)
@click.option("--folder", default=FOLDER, help=f"Where under simulations/ (default {FOLDER}).")
@working.model
@flags.concurrency
@flags.config
@flags.max_cost
@flags.json_file
def command(sources: tuple[str, ...], folder: str, json: Path | None, **given: Any) -> int:
    """Draft simulations from a description, a policy or prompt file, or transcripts (.jsonl).

    With nothing named, from the hosted assistant's prompt. No file is overwritten.
    """
    with without_stale_reports({"json": json}, [s for s in sources if names_a_file(s)]):
        project = Project.nearest() or Project(Path.cwd())
        result = working.work_through(
            lambda show: draft(
                project,
                sources,
                limit=given["limit"],
                folder=folder,
                model=given["model"],
                options=flags.options_from(given),
                on_progress=show,
            ),
            "topics",
        )
        working.report(_lines(result, folder), json, result)
    return result.exit_code


def _lines(result: Drafts, folder: str) -> Iterator[Line]:
    for covered in result.covered:
        yield "plain", _heading(covered)
        for name in covered.simulations:
            yield "passed", f"  simulations/{name}.yaml"
    if result.uncovered:
        yield "inconclusive", f"{len(result.uncovered):,} got no draft:"
    for missed in result.uncovered[:_MOST_LISTED]:
        yield "plain", f"  {_heading(missed)}"
        yield "faint", f"    {one_line(missed.error or 'it is past --limit', 600)}"
    yield from spending_lines(result.usage)
    if result.simulations:
        written = count(len(result.simulations), "draft")
        play = f"sparring run {shlex.quote(folder or '--full')}"
        yield "plain", f"Wrote {written}. Read them, then play them with: {play}"


def _heading(covered: Covered) -> str:
    return one_line(f"{covered.place}: {covered.rule}" if covered.rule else covered.place, 240)
