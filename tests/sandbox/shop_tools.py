"""Real tools, as functions and as an MCP server: `shop_tools.py` or `shop_tools.py http`."""

import asyncio
import os
import socket
import sys
from dataclasses import dataclass
from datetime import date


@dataclass
class Parcel:
    sku: str
    due: date


def find_parcel(sku: str, sent: date, notes: list[str] | None = None) -> Parcel:
    """Find a parcel."""
    if notes:
        notes.clear()
    return Parcel(sku, sent.replace(day=28))


def explode(reason: str):
    raise SystemExit(3) if reason == "exit" else KeyError(reason)


async def dawdle():
    await asyncio.sleep(60)


def shop_name() -> str:
    """Get the shop's name."""
    return os.environ.get("SHOP", "none")


def crash():
    os._exit(1)


if __name__ == "__main__":
    import uvicorn
    from mcp.server import MCPServer

    server = MCPServer("shop", log_level="CRITICAL")
    for function in (find_parcel, explode, shop_name, crash):
        server.tool()(function)
    if sys.argv[1:]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
