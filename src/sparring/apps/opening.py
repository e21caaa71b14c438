"""Build the `Target` that a config describes."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import ClientSession

from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.paced import PacedEndpoint
from sparring.apps.steps import Steps
from sparring.apps.target import Target, new_visit
from sparring.domain.config.app import AppConfig
from sparring.domain.config.assistant import AssistantConfig, ToolConfig, ToolSet
from sparring.domain.config.root import Config
from sparring.domain.errors import SetupError
from sparring.domain.ports import Endpoint, ToolSpec
from sparring.domain.simulation import Simulation
from sparring.domain.usage import Meter
from sparring.events.recorder import Recorder, open_recorder
from sparring.llm.pool import ModelPool

if TYPE_CHECKING:
    from sparring.sandbox.toolbox import Toolbox


class TargetOpener:
    """What it opens stays open for as long as `stack`."""

    def __init__(
        self,
        config: Config,
        root: Path,
        http: ClientSession,
        pool: ModelPool,
        stack: AsyncExitStack,
    ) -> None:
        assert config.app
        self._config, self._app, self._root = config, config.app, root
        self._http, self._pool, self._stack = http, pool, stack
        self._recorder: Recorder | None = None
        self._simulations: Sequence[Simulation] = ()

    async def open(
        self, simulations: Sequence[Simulation], function: Callable[..., Any] | None
    ) -> Target:
        """Sends nothing to the app. `function` stands in for `app.python`."""
        app, self._simulations = self._app, simulations
        if app.assistant:
            target = await self._assistant(app.assistant)
        else:
            target = await (self._url() if app.url else self._function(function))
        if app.known_tools is not None:
            target.known_tools = {*app.known_tools, *(target.known_tools or ())}
        return target

    async def probe(self, target: Target) -> None:
        """Ask the app's recorder which tools it wraps, if a simulation needs the sandbox."""
        sandboxed = next(filter(target.sandboxes, self._simulations), None)
        if sandboxed and self._recorder and isinstance(target.endpoint, HttpEndpoint):
            knock = partial(target.endpoint.knock, new_visit(Meter(), sandboxed, mcp_url="probe"))
            _add_wrapped(target, await self._recorder.probe(knock) or [])

    async def _url(self) -> Target:
        endpoint = HttpEndpoint(self._app, self._root, self._http)
        target = self._target(endpoint)
        self._recorder = await self._stack.enter_async_context(open_recorder(self._config.recorder))
        target.watchers.append(self._recorder)
        if self._config.otlp:
            from sparring.events.otlp.receiver import open_receiver

            receiver = await self._stack.enter_async_context(open_receiver(self._config.otlp))
            target.watchers.append(receiver)
            # Steps may reset state that the next trial shares, and teardown follows the wait.
            target.trials_step_aside = not (self._app.setup or self._app.teardown)
        await self._serve_mcp(target, self._app, endpoint.uses_mcp_url)
        return target

    async def _function(self, function: Callable[..., Any] | None) -> Target:
        from sparring.apps.function import FunctionEndpoint

        endpoint = FunctionEndpoint(self._app, self._root, function)
        target = self._target(self._paced(endpoint))
        await self._serve_mcp(target, self._app, endpoint.uses_mcp_url)
        _add_wrapped(target, endpoint.wrapped_tools)
        return target

    async def _assistant(self, assistant: AssistantConfig) -> Target:
        from sparring.apps.assistant import AssistantEndpoint

        toolbox = await self._toolbox(assistant)
        target = self._target(
            self._paced(AssistantEndpoint(assistant, self._root, toolbox, self._pool))
        )
        _add_held(target, toolbox)
        target.known_tools = target.sandbox_tools
        return target

    async def _serve_mcp(self, target: Target, app: AppConfig, asked_for: bool) -> None:
        if not asked_for:
            return
        tools: ToolSet = app
        if not (app.tools or app.tools_file or app.mcp):
            names = app.known_tools or self._named_in_simulations()
            if not names:
                raise SetupError(
                    "app.tools: the app takes its tools from {{mcp_url}}, but none are declared; "
                    "add `tools`, `tools_file` or `mcp` under `app`"
                )
            tools = ToolSet(tools=tuple(ToolConfig(name=name) for name in dict.fromkeys(names)))
        from sparring.sandbox.mcp_host import open_mcp_host

        toolbox = await self._toolbox(tools)
        target.mcp_host = await self._stack.enter_async_context(open_mcp_host(toolbox))
        _add_held(target, toolbox)

    def _named_in_simulations(self) -> list[str]:
        rules = [simulation.tools for simulation in self._simulations if simulation.tools]
        return [name for one in rules for name in (*(one.allow or ()), *one.fixed)]

    async def _toolbox(self, tools: ToolSet) -> "Toolbox":
        from sparring.sandbox.toolbox import open_toolbox

        return await self._stack.enter_async_context(open_toolbox(tools, self._root, self._http))

    def _paced(self, endpoint: Endpoint) -> PacedEndpoint:
        return PacedEndpoint(endpoint, Steps(self._app, self._root, self._http), self._app.rate)

    def _target(self, endpoint: HttpEndpoint | PacedEndpoint) -> Target:
        return Target(endpoint, self._pool, self._config.models.tools)


def _add_held(target: Target, toolbox: "Toolbox") -> None:
    target.always_sandboxed = True
    target.sandbox_tools = [spec.name for spec in toolbox.specs]
    target.real_tools = toolbox.real


def _add_wrapped(target: Target, wrapped: list[ToolSpec]) -> None:
    if names := [spec.name for spec in wrapped]:
        target.enforces_through_watchers = True
        target.sandbox_tools = [*(target.sandbox_tools or ()), *names]
        target.real_tools = {*target.real_tools, *names}
