"""`sparring mcp`, through the MCP SDK's own client."""

import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.support.loopback import fails, one_by_one
from tests.support.workspace import SPARRING, mentions

TOOLS = [{"name": "get_stock"}, {"name": "ship", "python": "noisy:ship"}, {"name": "refund"}]
NOISY = 'print("importing")\n\ndef ship():\n    print("shipping")\n    return "sent"\n'


@pytest.fixture
def shop(workspace):
    workspace.configure({"assistant": {"tools": TOOLS}}, {"tools": "openai:tools"})
    workspace.write("noisy.py", NOISY)
    rules = {"allow": ["get_stock", "ship"], "real": ["ship"]}
    workspace.simulation(
        "mugs", says="hi", world=["4 mugs"], tools=rules, questions=[mentions("4")]
    )
    return workspace


@asynccontextmanager
async def over_stdio(shop):
    arguments = [*SPARRING[1:], "mcp", "mugs"]
    yield StdioServerParameters(
        command=SPARRING[0], args=arguments, cwd=shop.root, env={**os.environ}
    )


@asynccontextmanager
async def over_http(shop):
    with shop.start("mcp", "mugs", "--port", 0) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.mark.parametrize("transport", [over_stdio, over_http])
async def test_a_client_gets_the_simulations_world(shop, server, transport):
    server.models["tools"] = one_by_one(fails(400), {"result": {"units": 4}})
    async with transport(shop) as target, Client(target) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["get_stock", "ship"]
        assert (await client.call_tool("get_stock")).is_error
        assert (await client.call_tool("get_stock")).structured_content == {"units": 4}
        assert (await client.call_tool("ship")).content[0].text == "sent"
        assert (await client.call_tool("refund")).is_error
    assert "4 mugs" in server.heard["tools"][-1].prompt


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a Unix signal")
@pytest.mark.parametrize("flags", [(), ("--port", 0)])
def test_ctrl_c_ends_it(shop, flags):
    with shop.start("mcp", "mugs", *flags, stdin=subprocess.PIPE) as process:
        try:
            process.stdin.write('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            process.stdin.flush()
            assert process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_mistakes_name_their_cure(shop, server):
    def refusal(*arguments):
        ran = shop.cli("mcp", *arguments)
        assert (ran.code, ran.out) == (2, "")
        return ran.err

    assert "did you mean 'mugs'" in refusal("mug")
    assert "cannot listen" in refusal("mugs", "--port", server.url.rpartition(":")[2])
    assert "no real side" in refusal("mugs", "--set", "app.assistant.tools=[{name: ship}]")
    shop.configure()
    assert "no tools to serve" in refusal("mugs")
