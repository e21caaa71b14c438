"""The sandbox's tools as an MCP server, over stdio or streamable HTTP."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Protocol

from aiohttp import web
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.domain.transcript import Event
from sparring.sandbox.asgi import ask_asgi
from sparring.sandbox.mcp_shortcut import plain_call
from sparring.sandbox.schemas import Schema, misfit
from sparring.sandbox.tasks import in_own_task
from sparring.sandbox.tool import as_text
from sparring.sandbox.toolbox import told

_HOST = "127.0.0.1"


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
    # This sets up the session manager. It is stateless, so nothing of a finished trial is kept.
    server.streamable_http_app(json_response=True, stateless_http=True, host=_HOST)

    async def route(request: web.Request) -> web.Response:
        desk = desks.get(request.path.rstrip("/"))
        if desk is None:
            return web.Response(status=404, text="no trial has this address")
        if call := await plain_call(request, _HOST):
            return call.response(await _answer(desk, call.params.name, call.params.arguments))
        return await ask_asgi(server.session_manager.handle_request, request, desk=desk)

    app = web.Application(client_max_size=limits.REPLY_BYTES)
    app.router.add_route("*", "/{path:.*}", route)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    async with in_own_task(server.session_manager.run()):
        await runner.setup()
        try:
            yield await _listen(runner, port)
        finally:
            await runner.cleanup()


async def _listen(runner: web.AppRunner, port: int) -> str:
    try:
        await web.TCPSite(runner, _HOST, port, backlog=socket.SOMAXCONN).start()
    except OSError as error:
        raise SetupError(f"cannot listen on port {port}: {error.strerror}; try another") from None
    return f"http://{_HOST}:{runner.addresses[0][1]}"


def _desk_of_request(context: ServerRequestContext[Any, Any]) -> Desk:
    assert context.request is not None
    desk: Desk = context.request.scope["desk"]
    return desk


def _server(desk_of: Callable[[ServerRequestContext[Any, Any]], Desk]) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], _: Any) -> types.ListToolsResult:
        desk = desk_of(context)
        desk.greet()
        return types.ListToolsResult(tools=[*map(_listed, desk.tools)])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await _answer(desk_of(context), params.name, params.arguments or {})

    server = Server("sparring", on_list_tools=list_tools, on_call_tool=call_tool)
    server.middleware.clear()  # its spans would land in the traces of an app in this process
    return server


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


async def _answer(desk: Desk, name: str, args: dict[str, Any]) -> types.CallToolResult:
    event = await desk.call(name, args)
    output = next((_output(spec) for spec in desk.tools if spec.name == name), None)
    text = types.TextContent(text=as_text(told(event)))
    # Clients raise on a success that breaks the schema, as a fixed or a real result may.
    if event.error or misfit(event.result, output):
        return types.CallToolResult(content=[text], is_error=True)
    if isinstance(event.result, dict):
        return types.CallToolResult(content=[text], structured_content=event.result)
    return types.CallToolResult(content=[text])
