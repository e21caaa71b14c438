"""`{{mcp_url}}`: an MCP address for each trial, and the watch over the calls made to it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Any

from sparring.domain.errors import AppError
from sparring.domain.ports import ToolGate
from sparring.domain.transcript import Coverage, Event, Observed
from sparring.sandbox.toolbox import Toolbox
from sparring.support.extras import require_extra

if TYPE_CHECKING:
    from sparring.sandbox.mcp_server import Desk

LATE_CALL_SECONDS = 10
_NEVER_CONNECTED = (
    "the app did not connect to {{mcp_url}}; have it take its tools from that address, "
    "which is new in each trial"
)


class TrialAddress:
    """One trial's MCP address. It is also the `Watcher` of the calls that arrive there."""

    def __init__(self, url: str, toolbox: Toolbox, gate: ToolGate) -> None:
        self.url = url
        self.tools = toolbox.offered(gate)
        self._toolbox = toolbox
        self._gate = gate
        self._connected = False
        self._turn = 1
        self._calls: dict[asyncio.Task[Event], Event] = {}
        """Those that no turn has collected, each with its event for if it never ends."""
        self._running: set[asyncio.Task[Event]] = set()

    def greet(self) -> None:
        self._connected = True

    def check_used(self) -> None:
        """An app that never came here may have used real tools of its own."""
        if not self._connected:
            raise AppError(f"the sandbox was not enforced: {_NEVER_CONNECTED}")

    async def call(self, name: str, args: dict[str, Any]) -> Event:
        self.greet()
        task = asyncio.create_task(self._toolbox.call(self._gate, name, args, self._turn))
        self._calls[task] = Event(self._turn, "tool", name, args, error="it had not ended")
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(task)  # an app that hangs up has still made the call

    def watch(self, turn: int, gate: ToolGate | None) -> "_TurnWatch":
        self._turn = turn
        return _TurnWatch(self, turn)

    async def collect(self, turn: int) -> Observed:
        self._turn = max(self._turn, turn + 1)  # a call from now on is seen with the next turn
        calls = {task: event for task, event in self._calls.items() if event.turn <= turn}
        for task in calls:
            del self._calls[task]
        if running := self._running & calls.keys():
            await asyncio.wait(running, timeout=LATE_CALL_SECONDS)
        events = tuple(task.result() if task.done() else event for task, event in calls.items())
        if not self._connected:
            return Observed(events, Coverage(gap=_NEVER_CONNECTED))
        # The app may have tools of its own besides, so only these are watched.
        return Observed(
            events, Coverage(named=tuple(("tool", s.name) for s in self._toolbox.specs))
        )

    def close(self) -> None:
        for task in self._running:
            task.cancel()


class _TurnWatch:
    def __init__(self, address: TrialAddress, turn: int) -> None:
        self.headers: Mapping[str, str] = {}
        self._address = address
        self._turn = turn
        self._observed: Observed | None = None

    def replied(self) -> None:
        """Calls stay in this turn until it is collected, or the next one starts."""

    async def collect(self) -> Observed:
        if self._observed is None:
            self._observed = await self._address.collect(self._turn)
        return self._observed

    def close(self) -> None:
        """The address forgets everything when its trial ends."""


class McpHost:
    def __init__(self, toolbox: Toolbox, base_url: str, desks: "dict[str, Desk]") -> None:
        self._toolbox = toolbox
        self._base_url = base_url
        self._desks = desks

    @contextmanager
    def serve(self, gate: ToolGate) -> Iterator[TrialAddress]:
        path = f"/{secrets.token_hex(16)}/mcp"
        self._desks[path] = address = TrialAddress(self._base_url + path, self._toolbox, gate)
        try:
            yield address
        finally:
            del self._desks[path]
            address.close()


@asynccontextmanager
async def open_mcp_host(toolbox: Toolbox) -> AsyncIterator[McpHost]:
    require_extra("mcp", "{{mcp_url}}")
    from sparring.sandbox.mcp_server import serve_http

    desks: dict[str, Desk] = {}
    async with serve_http(desks) as base_url:
        yield McpHost(toolbox, base_url, desks)
