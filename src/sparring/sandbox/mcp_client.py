"""Takes tools from an MCP server, over stdio or streamable HTTP."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from sparring.domain.config.assistant import McpServerConfig
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.sandbox.tasks import in_own_task
from sparring.sandbox.tool import Tool, ToolFailedError, json_or_text
from sparring.support.extras import require_extra
from sparring.support.functions import describe
from sparring.support.http import url_problem
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from mcp import Client


@asynccontextmanager
async def connect(server: McpServerConfig, root: Path) -> AsyncIterator[list[Tool]]:
    """The server's tools, which work until the block ends. Raises `SetupError`."""
    require_extra("mcp", "an MCP server")
    if bool(server.url) == bool(server.command):
        raise SetupError("give exactly one of `url` and `command`")
    if server.url and (problem := url_problem(server.url)):
        raise SetupError(f"`url`: {problem}")
    async with AsyncExitStack() as stack:
        stderr = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            async with asyncio.timeout(server.timeout):
                client = await stack.enter_async_context(in_own_task(_client(server, root, stderr)))
                specs = await _list_tools(client)
        except Exception as error:
            raise SetupError(_why_not(server, error, stderr)) from None
        yield [Tool(spec, partial(_call, client, spec.name), server.timeout) for spec in specs]


@asynccontextmanager
async def _client(server: McpServerConfig, root: Path, stderr: TextIO) -> AsyncIterator["Client"]:
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    async with AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(headers=server.headers, timeout=server.timeout)
            transport = streamable_http_client(
                server.url,
                http_client=await stack.enter_async_context(http),
                keep_open_on_network_error=True,
            )
        else:
            program = StdioServerParameters(
                command=server.command or "", args=[*server.args], env=server.env, cwd=root
            )
            transport = stdio_client(program, stderr)
        yield await stack.enter_async_context(Client(transport))


async def _list_tools(client: "Client") -> list[ToolSpec]:
    specs: list[ToolSpec] = []
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        specs += [
            ToolSpec(tool.name, tool.description or "", tool.input_schema, tool.output_schema)
            for tool in page.tools
        ]
        if not (cursor := page.next_cursor):
            return specs


async def _call(client: "Client", name: str, args: dict[str, Any]) -> Any:
    result = await client.call_tool(name, args)
    text = "\n".join(
        part.text if part.type == "text" else f"[{part.type}]" for part in result.content
    )
    if result.is_error:
        raise ToolFailedError(text or "the tool failed")
    return json_or_text(text) if result.structured_content is None else result.structured_content


def _why_not(server: McpServerConfig, error: BaseException, stderr: TextIO) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    late = isinstance(error, TimeoutError)
    reason = f"no answer within {server.timeout:g} s" if late else describe(error)
    if server.url:
        return f"cannot list the tools of {server.url}: {reason}; start it, or correct `url`"
    stderr.seek(0)
    if last_words := stderr.read().strip().splitlines()[-3:]:
        reason += f"; it printed: {excerpt(' '.join(last_words))}"
    return (
        f"cannot list the tools of {server.command!r}: {reason}; "
        "`command` is the program alone, and its arguments go in `args`"
    )
