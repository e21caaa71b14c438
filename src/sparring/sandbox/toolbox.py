"""The tools of a run, and the one path from a call to its result and its event."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp

from sparring.domain.config.assistant import ToolSet
from sparring.domain.errors import ModelError, did_you_mean
from sparring.domain.ports import Ruling, ToolGate, ToolSpec
from sparring.domain.transcript import Event
from sparring.sandbox.catalog import gather_tools
from sparring.sandbox.tool import Tool, ToolFailedError
from sparring.support.functions import describe
from sparring.support.http import Deadline


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools = {tool.spec.name: tool for tool in tools}
        self.specs = [tool.spec for tool in self._tools.values()]
        self.real = {name for name, tool in self._tools.items() if tool.run}

    def offered(self, gate: ToolGate) -> list[ToolSpec]:
        return [spec for spec in self.specs if gate.offers(spec.name)]

    def spec(self, name: str) -> ToolSpec:
        return self._tools[name].spec

    async def call(self, gate: ToolGate, name: str, args: Any, turn: int) -> Event:
        """Never raises. A failure of the simulator waits in `gate.check()`."""
        try:
            ruling = await self._settle(gate, name, args)
        except ModelError:
            # The cause stays in the gate: it may quote the world, which the app must not see.
            return Event(turn, "tool", name, args, error="the sandbox could not make a result")
        fabricated = ruling.source == "fabricated"
        return Event(
            turn, "tool", name, args, ruling.result, fabricated, ruling.source, ruling.error
        )

    async def _settle(self, gate: ToolGate, name: str, args: Any) -> Ruling:
        tool = self._tools.get(name)
        if tool is None:
            cure = did_you_mean(name, (spec.name for spec in self.offered(gate)))
            return Ruling("refused", error=f"there is no tool {name!r}; {cure}")
        if not isinstance(args, dict):
            return Ruling("refused", error=f"invalid arguments for {name}: not a JSON object")
        ruling = await gate.rule(tool.spec, args)
        if ruling.source == "real":
            ruling = await _run(tool, args)
            gate.ran(tool.spec, args, {"error": ruling.error} if ruling.error else ruling.result)
        return ruling


@asynccontextmanager
async def open_toolbox(
    tools: ToolSet, root: Path, http: aiohttp.ClientSession
) -> AsyncIterator[Toolbox]:
    """Raises `SetupError`. MCP servers stay connected until the block ends."""
    async with AsyncExitStack() as stack:
        yield Toolbox(await gather_tools(tools, root, http, stack))


def told(event: Event) -> Any:
    """What the caller of a tool gets back."""
    return {"error": event.error} if event.error else event.result


async def _run(tool: Tool, args: dict[str, Any]) -> Ruling:
    if tool.run is None:
        return Ruling("refused", error=f"the tool {tool.spec.name} has no real side")
    deadline = Deadline(tool.timeout)
    try:
        async with deadline:
            return Ruling("real", await tool.run(args))
    except ToolFailedError as error:
        return Ruling("real", error=str(error))
    except (Exception, SystemExit) as error:
        late = f"no result within {tool.timeout:g} s"
        return Ruling("real", error=late if deadline.timer.expired() else describe(error))
