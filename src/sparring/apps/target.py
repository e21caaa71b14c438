"""The app under test for the length of a run: its endpoint, its watchers and its sandbox."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, nullcontext
from typing import TYPE_CHECKING
from uuid import uuid4

from sparring.apps.session import Connection, Session
from sparring.domain.config.model import ModelRef
from sparring.domain.ports import ToolGate, TurnWatch, Visit, Watcher
from sparring.domain.simulation import Simulation, ToolRules
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool

if TYPE_CHECKING:
    from sparring.apps.http.endpoint import HttpEndpoint
    from sparring.apps.paced import PacedEndpoint
    from sparring.sandbox.mcp_host import McpHost


class Target:
    """Made, and filled in, by `TargetOpener`."""

    def __init__(
        self, endpoint: "HttpEndpoint | PacedEndpoint", pool: ModelPool, tools_model: ModelRef
    ) -> None:
        self.endpoint = endpoint
        self.carries_history = endpoint.carries_history
        self.watchers: list[Watcher] = []
        self.mcp_host: McpHost | None = None
        self.always_sandboxed = False
        """Whether Sparring holds the tools, so that every simulation's are fabricated."""
        self.enforces_through_watchers = False
        """Whether a recorder in the app has said that it will put tool calls to the sandbox."""
        self.sandbox_tools: Collection[str] | None = None
        """The tools that the sandbox can stand in for; None when it cannot be enforced."""
        self.real_tools: Collection[str] = ()
        self.known_tools: Collection[str] | None = None
        """Every tool that the app has, where that is known."""
        self.trials_step_aside = False
        """Whether a trial gives up its slot while it waits for its last spans."""
        self._pool, self._tools_model = pool, tools_model

    def pace(self, before_request: Callable[[], Awaitable[None]]) -> None:
        """Replace the `rate` limiter, for an engine that holds the rate across machines."""
        self.endpoint.before_request = before_request

    def sandboxes(self, simulation: Simulation) -> bool:
        return self.always_sandboxed or simulation.sandboxed

    def fabricates(self, simulation: Simulation) -> bool:
        """Whether any tool of this simulation would need the tools model."""
        if not self.sandboxes(simulation):
            return False
        rules = simulation.tools or ToolRules()
        offered = (self.sandbox_tools or ()) if rules.allow is None else rules.allow
        return bool(set(offered) - {*rules.real, *rules.fixed})

    def session(self, simulation: Simulation, meter: Meter) -> Session:
        connect = self._connect_sandboxed if self.sandboxes(simulation) else self._connect
        return Session(connect(simulation, meter), self.trials_step_aside)

    @asynccontextmanager
    async def _connect(self, simulation: Simulation, meter: Meter) -> AsyncIterator[Connection]:
        async with self.endpoint.connect(new_visit(meter, simulation)) as line:
            yield Connection(line, self.watchers, None)

    @asynccontextmanager
    async def _connect_sandboxed(
        self, simulation: Simulation, meter: Meter
    ) -> AsyncIterator[Connection]:
        from sparring.sandbox.gate import Sandbox

        gate = Sandbox(simulation, self._pool.llm(self._tools_model, "tools", meter))
        watchers = self.watchers
        if not self.enforces_through_watchers:
            watchers = [_Onlooker(watcher) for watcher in watchers]
        with self.mcp_host.serve(gate) if self.mcp_host else nullcontext() as address:
            visit = new_visit(meter, simulation, gate, address.url if address else None)
            async with self.endpoint.connect(visit) as line:
                yield Connection(line, [address, *watchers] if address else watchers, gate)
                if address and simulation.sandboxed and not self.enforces_through_watchers:
                    address.check_used()


class _Onlooker:
    """A watcher that is not told of the sandbox, because the tools reach it another way."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def watch(self, turn: int, gate: ToolGate | None) -> TurnWatch:
        return self._watcher.watch(turn, None)


def new_visit(
    meter: Meter, simulation: Simulation, gate: ToolGate | None = None, mcp_url: str | None = None
) -> Visit:
    page, data = simulation.page, simulation.data
    return Visit(thread=str(uuid4()), meter=meter, page=page, data=data, gate=gate, mcp_url=mcp_url)
