"""Tools that come from a real MCP server."""

import asyncio
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from aiohttp import web

from sparring.domain.config.assistant import McpServerConfig, ToolSet
from sparring.domain.errors import SetupError
from sparring.sandbox.toolbox import open_toolbox
from tests.sandbox.parts import serving

HERE = Path(__file__).parent


@asynccontextmanager
async def over_stdio():
    yield McpServerConfig(command=sys.executable, args=("shop_tools.py",), env={"SHOP": "Mugs"})


@asynccontextmanager
async def over_http():
    command = (sys.executable, HERE / "shop_tools.py", "http")
    process = await asyncio.create_subprocess_exec(
        *command, env={"SHOP": "Mugs"}, stdout=asyncio.subprocess.PIPE
    )
    try:
        port = int(await process.stdout.readline())
        yield McpServerConfig(url=f"http://127.0.0.1:{port}/mcp")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@pytest.mark.parametrize("transport", [over_stdio, over_http])
async def test_a_servers_tools_are_fabricated_or_real(transport, http, new_gate, backend):
    async with transport() as server, open_toolbox(ToolSet(mcp=(server,)), HERE, http) as box:
        assert box.real == {"find_parcel", "explode", "shop_name", "crash"}
        backend.script({"result": "Cups"}, {"result": {"result": "Cups"}})
        assert (await box.call(new_gate(), "shop_name", {}, 1)).result == {"result": "Cups"}

        gate = new_gate(real=tuple(box.real))
        assert (await box.call(gate, "shop_name", {}, 1)).result == {"result": "Mugs"}
        parcels = await asyncio.gather(
            *(box.call(gate, "find_parcel", {"sku": s, "sent": "2027-01-04"}, 1) for s in "abc")
        )
        assert [event.result["sku"] for event in parcels] == ["a", "b", "c"]
        assert "explode" in (await box.call(gate, "explode", {"reason": "x"}, 1)).error

        for name in ("crash", "shop_name"):  # a server that dies does not take the run with it
            event = await box.call(gate, name, {}, 1)
            assert (event.source, event.result, bool(event.error)) == ("real", None, True)


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({}, "exactly one of `url` and `command`"),
        ({"command": "python shop_tools.py"}, "its arguments go in `args`"),
        ({"command": sys.executable, "args": ("-c", "import nothing")}, "No module named"),
        ({"command": sys.executable, "args": ("-c", "[*open(0)]"), "timeout": 0.3}, "within 0.3 s"),
    ],
)
async def test_a_server_that_does_not_start_is_a_setup_error(http, server, words):
    with pytest.raises(SetupError, match=rf"app\.mcp\.0: .*{words}"):
        async with open_toolbox(ToolSet(mcp=(McpServerConfig(**server),)), HERE, http):
            pass


async def test_an_address_that_is_no_mcp_server_is_a_setup_error(http):
    keys = set()

    async def locked(request):
        keys.add(request.headers["X-Key"])
        return web.Response(status=401)

    async with serving(locked) as url:
        server = McpServerConfig(url=url, headers={"X-Key": "k"})
        with pytest.raises(SetupError, match="cannot list the tools"):
            async with open_toolbox(ToolSet(mcp=(server,)), HERE, http):
                pass
    assert keys == {"k"}
