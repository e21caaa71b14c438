"""`sparring schema`."""

import click

from sparring.cli import flags
from sparring.project.documents import shown
from sparring.project.folder import Project
from sparring.project.schemas import KINDS, FileKind, schema_of, write_schemas
from sparring.reports.files import STANDARD_OUTPUT


@click.command()
@click.argument("kind", type=click.Choice(list(KINDS)), required=False)
def command(kind: FileKind | None) -> None:
    """Print a JSON Schema for editors, or write all three into the project."""
    if kind:
        flags.write_json(STANDARD_OUTPUT, schema_of(kind))
        return
    for path in write_schemas(Project.find().root):
        click.echo(f"Wrote {shown(path)}")
