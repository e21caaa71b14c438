"""`sparring mcp`: one simulation's world, for any MCP client."""

import asyncio
import os
import signal
import sys
from contextlib import AsyncExitStack, redirect_stdout
from typing import Any

import click

from sparring.cli import flags
from sparring.cli.working import wakeful
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.domain.transcript import Event
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool
from sparring.project.config import LoadedConfig, load_config
from sparring.project.folder import Project
from sparring.project.selection import select
from sparring.project.simulations import Entry
from sparring.sandbox.gate import Sandbox
from sparring.sandbox.rules import problems
from sparring.sandbox.toolbox import Toolbox, open_toolbox
from sparring.support.extras import require_extra
from sparring.support.http import new_session


@click.command("mcp")
@click.argument("name", shell_complete=flags.simulation_names)
@click.option("--port", type=click.IntRange(0, 65535), help="Serve HTTP on loopback, not stdio.")
@flags.config
def command(name: str, port: int | None, variant: str | None, settings: tuple[str, ...]) -> None:
    """Serve one simulation's tools and world to an MCP client."""
    require_extra("mcp", "`sparring mcp`")
    project = Project.find()
    loaded = load_config(project, variant, settings)
    selection = select(project, [name])
    if selection.problems:
        raise SetupError(*selection.problems)
    if len(selection.entries) != 1:
        raise SetupError(f"{name!r} names {len(selection.entries)} simulations; name one")
    if port is None:  # the SDK reads stdin in a thread that cannot be stopped; nothing is unsaved
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    asyncio.run(wakeful(_serve(project, loaded, selection.entries[0], port)))


class _HandDesk:
    """One world for the life of the process. It logs to stderr, as stdout may be the wire."""

    def __init__(self, toolbox: Toolbox, gate: Sandbox, loaded: LoadedConfig) -> None:
        self.tools: list[ToolSpec] = toolbox.offered(gate)
        self._toolbox = toolbox
        self._gate = gate
        self._secrets = loaded.secrets

    def greet(self) -> None:
        """Nothing is judged here, so who connects does not matter."""

    async def call(self, name: str, args: dict[str, Any]) -> Event:
        event = await self._toolbox.call(self._gate, name, args, 1)
        outcome = event.source or self._gate.take_failure() or event.error
        click.echo(ascii(self._secrets.hide(f"{name}: {outcome}"))[1:-1], err=True)
        return event


async def _serve(project: Project, loaded: LoadedConfig, entry: Entry, port: int | None) -> None:
    async with AsyncExitStack() as stack:
        try:
            with redirect_stdout(sys.stderr):  # the user's modules may print as they are imported
                desk = await _open_desk(project, loaded, entry, stack)
        except SetupError as error:
            raise SetupError(*map(loaded.secrets.hide, error.problems)) from None
        from sparring.sandbox.mcp_server import serve_http, serve_stdio

        if port is None:
            await serve_stdio(desk)
        else:
            base_url = await stack.enter_async_context(serve_http({"/mcp": desk}, port))
            click.echo(f"{base_url}/mcp")
            await asyncio.Event().wait()


async def _open_desk(
    project: Project, loaded: LoadedConfig, entry: Entry, stack: AsyncExitStack
) -> _HandDesk:
    app = loaded.config.app
    assert app is not None
    http = await stack.enter_async_context(new_session())
    toolbox = await stack.enter_async_context(
        open_toolbox(app.assistant or app, project.root, http)
    )
    if not toolbox.specs:
        section = "app.assistant" if app.assistant else "app"
        raise SetupError(f"no tools to serve; add `tools`, `tools_file` or `mcp` under `{section}`")
    known = [spec.name for spec in toolbox.specs]
    if found := problems(entry.simulation, known, toolbox.real):
        raise SetupError(*entry.located(found))
    pool = ModelPool(http, secrets=loaded.secrets)
    stack.push_async_callback(pool.close)
    llm = pool.llm(loaded.config.models.tools, "tools", Meter())
    return _HandDesk(toolbox, Sandbox(entry.simulation, llm), loaded)
