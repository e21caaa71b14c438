"""`sparring list`."""

from pathlib import Path
from typing import Any

import click

from sparring.cli import flags
from sparring.domain.errors import SetupError
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.project.simulations import Entry
from sparring.project.tiers import tier_of
from sparring.reports.caveats import CaveatOf, caveats
from sparring.reports.columns import columns
from sparring.reports.files import STANDARD_OUTPUT


@click.command()
@flags.json_file
def command(json: Path | None) -> None:
    """List the simulations, with their tiers and last results."""
    project, problems = Project.find(), list[str]()
    entries = project.simulations(project.simulation_paths, problems)
    with History(project.root) as history:
        rows = [_row(entry, project, history) for entry in entries]
        caveat_of = caveats(history)
        table = [(row["name"], row["tier"], _last(row, caveat_of), row["who"]) for row in rows]
    if json:
        flags.write_json(json, rows)
    if json != STANDARD_OUTPUT:
        click.echo(columns([("NAME", "TIER", "LAST RESULT", "WHO"), *table]))
    if problems:
        raise SetupError(*problems)


def _row(entry: Entry, project: Project, history: History) -> dict[str, Any]:
    simulation = entry.simulation
    return {
        "name": entry.name,
        "tier": tier_of(simulation),
        "who": simulation.who,
        "runs": simulation.runs,
        "quarantine": simulation.quarantine or None,
        "path": project.relative(project.simulation_paths[entry.name]),
        "last": next(iter(history.trend(entry.name, 1)), None),
    }


def _last(row: dict[str, Any], caveat_of: CaveatOf) -> str:
    last = row["last"]
    result = f"{last.outcome} {last.passed}/{last.settled} {last.day}" if last else "never run"
    remarks = (last and caveat_of(last.run), row["quarantine"] and "quarantined")
    return result + "".join(f" ({remark})" for remark in remarks if remark)
