"""`sparring ui`."""

import webbrowser

import click

from sparring.project.folder import Project
from sparring.support.extras import require_extra


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="By default 7727, or any free port."
)
@click.option("--open", "opens", is_flag=True, help="Also open the address in a browser.")
def command(port: int | None, opens: bool) -> None:
    """Write, run and debug simulations in a browser."""
    require_extra("ui", "the web app")
    project = Project.find()
    from sparring.web.server import Server

    server = Server(project.root, port)
    click.echo(f"Sparring is at {server.address}")
    click.echo("Ctrl-C stops it, and cancels the runs that it started.", err=True)
    if opens:
        webbrowser.open(server.address)
    server.serve()
