"""`sparring prove`."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from sparring.authoring.prove import Proofs, prove
from sparring.cli import flags, working
from sparring.domain.card import Line, Tone
from sparring.domain.wording import count, one_line
from sparring.project.folder import Project
from sparring.reports.files import without_stale_reports
from sparring.reports.terminal import spending_lines

_TONES: dict[str, Tone] = {
    "can fail": "passed",
    "cannot fail": "failed",
    "could not try": "inconclusive",
}


@click.command()
@flags.names
@click.option("--suite", metavar="S", help="Prove the simulations of suites/S.yaml.")
@working.model
@flags.concurrency
@flags.config
@flags.max_cost
@flags.json_file
def command(names: tuple[str, ...], model: str | None, json: Path | None, **given: Any) -> int:
    """Show that each question can fail, by altering stored conversations. The app is not called."""
    with without_stale_reports({"json": json}, names):
        project, options = Project.find(), flags.options_from(given)
        result = working.work_through(
            lambda show: prove(project, names, model=model, options=options, on_progress=show),
            "checks",
        )
        working.report(_lines(result), json, result)
    return result.exit_code


def _lines(result: Proofs) -> Iterator[Line]:
    for name, proofs in groupby(result.proofs, lambda proof: proof.simulation):
        yield "plain", one_line(name)
        for proof in proofs:
            what = f"{one_line(proof.ask)} (wants {proof.wanted}, by {proof.by})"
            yield _TONES[proof.result], f"  {proof.result:<13}  {what}"
            if proof.altered:
                yield "quote", f"{'':17}{one_line(proof.altered, 400)}"
            why = one_line(proof.why, 600)
            yield ("error", f"{'':17}error: {why}") if proof.error else ("faint", f"{'':17}{why}")
    yield "plain", ""
    yield from spending_lines(result.usage)
    results = Counter(proof.result for proof in result.proofs)
    tally = ", ".join(f"{number:,} {word}" for word, number in results.items())
    yield "plain", f"{count(len(result.proofs), 'check')}: {tally}; exit {result.exit_code}"
