"""`{{mcp_url}}`, through the MCP SDK's own client."""

import asyncio
import json

import pytest
from mcp import Client

from sparring.domain.errors import ModelError
from sparring.sandbox import mcp_host
from sparring.sandbox.mcp_host import open_mcp_host
from sparring.sandbox.tool import Tool
from sparring.sandbox.toolbox import Toolbox
from tests.sandbox.parts import GET_STOCK, SHIP, UNITS

MUG = {"sku": "mug"}
USUAL = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def call_of(name):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}})


@pytest.fixture
async def host():
    async with open_mcp_host(Toolbox([Tool(GET_STOCK), Tool(SHIP)])) as opened:
        yield opened


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_only_allowed_tools_are_served_and_every_call_is_recorded(host, new_gate, mode):
    gate = new_gate(allow=("get_stock",))
    with host.serve(gate) as address:
        first = address.watch(1, gate)
        async with Client(address.url, mode=mode) as client:
            [tool] = (await client.list_tools()).tools
            assert (tool.name, tool.output_schema) == ("get_stock", UNITS)
            assert (await client.call_tool("get_stock", MUG)).structured_content == {"units": 1}
            second = address.watch(2, gate)
            assert (await client.call_tool("ship")).is_error
            assert "'sku' is a required" in (await client.call_tool("get_stock")).content[0].text
        turns = [await first.collect(), await second.collect()]
        assert await first.collect() == turns[0]
    assert [[(e.turn, e.name, e.source) for e in turn.events] for turn in turns] == [
        [(1, "get_stock", "fabricated")],
        [(2, "ship", "refused"), (2, "get_stock", "refused")],
    ]
    assert all(turn.coverage.sees("tool", "ship") for turn in turns)
    assert not turns[0].coverage.sees("tool", "a_tool_of_the_apps_own")


async def test_each_trial_has_its_own_address_which_dies_with_it(host, new_gate, http):
    async def trial(number):
        gate = new_gate(fixed={"ship": {"trial": number}})
        with host.serve(gate) as address:
            watch = address.watch(1, gate)
            async with Client(address.url) as client:
                assert (await client.call_tool("ship")).structured_content == {"trial": number}
            assert [e.result for e in (await watch.collect()).events] == [{"trial": number}]
        return address.url

    urls = await asyncio.gather(*map(trial, range(4)))
    assert len(set(urls)) == 4
    for url in (urls[0], urls[0].rsplit("/", 2)[0] + "/mcp"):
        async with http.post(url, json={}) as response:
            assert response.status == 404


@pytest.mark.parametrize(
    ("method", "body", "headers", "status"),
    [
        ("GET", None, {}, 405),
        ("POST", "{", {}, 400),
        ("POST", call_of("ship"), {"Origin": "https://other.example"}, 403),
        ("POST", call_of("ship"), {"Host": "other.example:80"}, 421),
        ("POST", call_of("ship"), {"Content-Type": "text/plain"}, 400),
    ],
)
async def test_a_bad_request_is_no_connection(host, new_gate, http, method, body, headers, status):
    with host.serve(gate := new_gate()) as address:
        async with http.request(method, address.url, data=body, headers=USUAL | headers) as answer:
            assert answer.status == status
        assert (await address.watch(1, gate).collect()).coverage.gap


@pytest.mark.parametrize("result", [{"note": None, "name": "Zoë"}, "sent", [1]])
@pytest.mark.parametrize("name", ["ship", "unknown"])
async def test_a_plain_call_gets_the_answer_that_the_sdk_gives(host, new_gate, http, name, result):
    async def ask(url, headers):
        async with http.post(url, data=call_of(name), headers=USUAL | headers) as answer:
            return await answer.json()

    headers = {"MCP-Protocol-Version": "2025-11-25"}
    with host.serve(new_gate(fixed={"ship": result})) as address:
        by_the_sdk = await ask(address.url, headers | {"Origin": address.url.rsplit("/", 2)[0]})
        assert await ask(address.url, headers) == by_the_sdk
    assert by_the_sdk["result"]["isError"] == (name == "unknown")


async def test_an_app_that_never_connects_is_not_watched(host, new_gate):
    with host.serve(gate := new_gate()) as address:
        coverage = (await address.watch(1, gate).collect()).coverage
    assert not coverage.sees("tool", "ship")
    assert "did not connect to {{mcp_url}}" in coverage.gap


async def test_a_fixed_result_that_breaks_the_schema_still_arrives(host, new_gate):
    with host.serve(new_gate(fixed={"get_stock": {"ok": False}})) as address:
        async with Client(address.url) as client:
            assert (await client.call_tool("get_stock", MUG)).content[0].text == '{"ok": false}'


async def test_the_simulators_failure_is_kept_and_shows_the_app_nothing(host, new_gate, backend):
    backend.script("The secret fact")
    with host.serve(gate := new_gate(["The secret fact"])) as address:
        async with Client(address.url) as client:
            result = await client.call_tool("ship")
    assert result.is_error
    assert "secret" not in result.content[0].text
    with pytest.raises(ModelError):
        gate.check()


@pytest.mark.parametrize("ends", [True, False])
async def test_a_call_that_outlasts_the_reply_is_in_its_turn(
    host, new_gate, backend, monkeypatch, ends
):
    asked, release = asyncio.Event(), asyncio.Event()

    async def slow(_):
        asked.set()
        await release.wait()
        return {"result": "sent"}

    backend.script(slow)
    monkeypatch.setattr(mcp_host, "LATE_CALL_SECONDS", 60 if ends else 0)
    with host.serve(gate := new_gate()) as address:
        watch = address.watch(1, gate)
        async with Client(address.url) as client:
            call = asyncio.create_task(client.call_tool("ship"))
            await asked.wait()
            call.cancel()
        watch.replied()
        if ends:
            release.set()
        [event] = (await watch.collect()).events
    assert (event.turn, event.name, event.result) == (1, "ship", "sent" if ends else None)
