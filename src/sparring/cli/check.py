"""`sparring check`."""

import asyncio
from typing import Any

import click

from sparring.cli import flags
from sparring.domain.wording import count, printable
from sparring.project.folder import Project


@click.command()
@flags.names
@flags.config
def command(names: tuple[str, ...], **given: Any) -> None:
    """Validate the config, every simulation and every suite, without sending anything."""
    from sparring.authoring.advice import advise
    from sparring.runs.checking import check_project

    plan = asyncio.run(check_project(Project.find(), names, flags.options_from(given)))
    for entry in plan.entries:
        for line in entry.located(list(advise(entry.simulation))):
            click.echo(f"advice: {printable(line)}")
    click.echo(f"OK: the config and {count(len(plan.entries), 'simulation')} are ready to run.")
