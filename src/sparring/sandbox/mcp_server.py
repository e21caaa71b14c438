"""The sandbox's tools as an MCP server, over stdio or streamable HTTP."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Protocol

import uvicorn
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.domain.transcript import Event
from sparring.sandbox.schemas import Schema, misfit
from sparring.sandbox.tasks import in_own_task
from sparring.sandbox.tool import as_text
from sparring.sandbox.toolbox import told

_HOST = "127.0.0.1"
_DESK = "sparring.desk"


class Desk(Protocol):
    """One world's tools, as an MCP client reaches them."""

    @property
    def tools(self) -> list[ToolSpec]: ...

    def greet(self) -> None:
        """A client has asked for the tools."""

    async def call(self, name: str, args: dict[str, Any]) -> Event: ...


async def serve_stdio(desk: Desk) -> None:
    """Until the client closes its end."""
    server = _server(lambda context: desk)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


@asynccontextmanager
async def serve_http(desks: dict[str, Desk], port: int = 0) -> AsyncIterator[str]:
    """Serves each desk at its path for as long as it is in `desks`. Gives the base address."""
    server = _server(_desk_of_request)
    # Stateless, so that nothing of a finished trial is kept.
    app = server.streamable_http_app(json_response=True, stateless_http=True, host=_HOST)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if desk := desks.get(scope["path"].rstrip("/")):
            await app({**scope, "path": "/mcp", _DESK: desk}, receive, send)
        else:
            await PlainTextResponse("no trial has this address", 404)(scope, receive, send)

    async with in_own_task(server.session_manager.run()), _listen(route, port) as url:
        yield url


def _desk_of_request(context: ServerRequestContext[Any, Any]) -> Desk:
    if context.request is None:
        raise MCPError(types.INVALID_REQUEST, "no trial has this address")
    desk: Desk = context.request.scope[_DESK]
    return desk


def _server(desk_of: Callable[[ServerRequestContext[Any, Any]], Desk]) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], _: Any) -> types.ListToolsResult:
        desk = desk_of(context)
        desk.greet()
        return types.ListToolsResult(tools=[*map(_listed, desk.tools)])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        desk = desk_of(context)
        event = await desk.call(params.name, params.arguments or {})
        outputs = (_output(spec) for spec in desk.tools if spec.name == params.name)
        return _answer(event, next(outputs, None))

    return Server("sparring", on_list_tools=list_tools, on_call_tool=call_tool)


def _listed(spec: ToolSpec) -> types.Tool:
    return types.Tool(
        name=spec.name,
        description=spec.description,
        input_schema={"type": "object", **(spec.parameters or {})},
        output_schema=_output(spec),
    )


def _output(spec: ToolSpec) -> Schema | None:
    """Clients of the older protocol versions take only an object's schema."""
    return spec.output if spec.output and spec.output.get("type") == "object" else None


def _answer(event: Event, output: Schema | None) -> types.CallToolResult:
    text = types.TextContent(text=as_text(told(event)))
    # Clients raise on a success that breaks the schema, as a fixed or a real result may.
    if event.error or misfit(event.result, output):
        return types.CallToolResult(content=[text], is_error=True)
    if isinstance(event.result, dict):
        return types.CallToolResult(content=[text], structured_content=event.result)
    return types.CallToolResult(content=[text])


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C belongs to the run."""
        yield


@asynccontextmanager
async def _listen(app: ASGIApp, port: int) -> AsyncIterator[str]:
    try:
        listener = socket.create_server((_HOST, port), backlog=2048)
    except OSError as error:
        raise SetupError(f"cannot listen on port {port}: {error.strerror}; try another") from None
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, access_log=False, timeout_keep_alive=600
    )
    server = _EmbeddedServer(config)
    with listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://{_HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            await serving
