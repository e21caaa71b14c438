"""Picks out the plain tool calls of older MCP clients, so that they can be answered directly.

For each such request the SDK builds a transport, streams and task groups, which cost more CPU than
the rest of the call. Whatever is not plain, or not right, is still left to the SDK.
"""

from contextlib import suppress
from typing import Any, Literal

import msgspec
from aiohttp import web
from mcp import types

from sparring.domain.base import Value

_VERSIONS = (None, "2025-03-26", "2025-06-18", "2025-11-25")


class _Params(Value, frozen=True):
    name: str
    arguments: dict[str, Any] = {}


class PlainCall(Value, frozen=True):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params

    def response(self, result: types.CallToolResult) -> web.Response:
        fields = result.model_dump(by_alias=True, exclude_none=True, exclude={"result_type"})
        body = msgspec.json.encode({"jsonrpc": self.jsonrpc, "id": self.id, "result": fields})
        return web.Response(body=body, content_type="application/json")


async def plain_call(request: web.Request, host: str) -> PlainCall | None:
    # The SDK's guard against web pages must see whatever may come from one.
    from_a_program = "Origin" not in request.headers and request.host.startswith(f"{host}:")
    is_json = request.method == "POST" and request.content_type == "application/json"
    if from_a_program and is_json and request.headers.get("MCP-Protocol-Version") in _VERSIONS:
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(await request.read(), type=PlainCall)
    return None
