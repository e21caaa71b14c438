"""Hands an aiohttp request to an ASGI app whose answer is not a stream.

The MCP SDK serves ASGI. Under uvicorn a call costs more CPU, and uvicorn takes over Ctrl-C.
"""

import asyncio
from typing import Any

from aiohttp import web
from starlette.types import ASGIApp, Message


async def ask_asgi(app: ASGIApp, request: web.BaseRequest, **extra: Any) -> web.Response:
    """`extra` joins the scope."""
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": await request.read()})
    sent: list[Message] = []

    async def send(message: Message) -> None:
        sent.append(message)

    scope = {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
    }
    await app(scope | extra, incoming.get, send)
    start, *parts = sent
    return web.Response(
        status=start["status"],
        headers=[(name.decode(), value.decode()) for name, value in start.get("headers", ())],
        body=b"".join(part.get("body", b"") for part in parts),
    )
