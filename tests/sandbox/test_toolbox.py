import json
from pathlib import Path

import msgspec
import pytest
from aiohttp import web

from sparring.domain.config.assistant import ToolSet
from sparring.domain.errors import ModelError, SetupError
from sparring.domain.transcript import Event
from sparring.sandbox.toolbox import open_toolbox
from tests.sandbox.parts import SKU, serving

SHOP = "tests.sandbox.shop_tools"
PARCEL = {"name": "parcel", "python": f"{SHOP}:find_parcel"}


@pytest.fixture
def toolbox_of(http, tmp_path):
    return lambda *tools, **keys: open_toolbox(
        msgspec.convert({"tools": tools, **keys}, ToolSet), tmp_path, http
    )


async def test_a_function_describes_itself_unless_the_config_does(toolbox_of):
    async with toolbox_of(PARCEL, PARCEL | {"name": "b", "parameters": SKU}, {"name": "c"}) as box:
        own, given, _ = box.specs
    assert box.real == {"parcel", "b"}
    assert (own.description, own.parameters["required"]) == ("Find a parcel.", ["sku", "sent"])
    assert own.output["required"] == ["sku", "due"]
    assert given.parameters == SKU


async def test_a_real_function_gets_and_gives_its_own_types(toolbox_of, new_gate):
    args = {"sku": "mug", "sent": "2027-01-04", "notes": ["fragile"]}
    async with toolbox_of(PARCEL) as box:
        event = await box.call(new_gate(real=("parcel",)), "parcel", args, 2)
    assert event == Event(
        2, "tool", "parcel", args, {"sku": "mug", "due": "2027-01-28"}, False, "real"
    )
    assert event.args["notes"] == ["fragile"]


@pytest.mark.parametrize(
    ("function", "args", "error"),
    [
        ("explode", {"reason": "x"}, "KeyError: 'x'"),
        ("explode", {"reason": "exit"}, "RuntimeError: SystemExit: 3"),
        ("dawdle", {}, "no result within 0.01 s"),
    ],
)
async def test_a_real_tools_failure_is_an_event(toolbox_of, new_gate, function, args, error):
    gate = new_gate(real=("t",))
    tool = {"name": "t", "python": f"{SHOP}:{function}"}
    async with toolbox_of(tool | {"timeout": 0.01 if function == "dawdle" else 60}) as box:
        event = await box.call(gate, "t", args, 1)
    assert (event.source, event.error) == ("real", error)
    gate.check()


async def test_a_url_runs_only_when_it_is_real(toolbox_of, new_gate, backend):
    seen = []

    async def service(request):
        seen.append((request.headers["X-Key"], await request.json()))
        if len(seen) > 1:
            return web.Response(status=307, text="moved", headers={"Location": "/elsewhere"})
        return web.json_response({"refunded": 89})

    async with (
        serving(service) as url,
        toolbox_of({"name": "refund", "url": url, "headers": {"X-Key": "k"}}) as box,
    ):
        assert (await box.call(new_gate(), "refund", {}, 1)).fabricated
        backend.script("I would rather not")
        broken = new_gate()
        assert "could not make a result" in (await box.call(broken, "refund", {}, 1)).error
        with pytest.raises(ModelError):
            broken.check()
        assert seen == []
        gate = new_gate(real=("refund",))
        assert (await box.call(gate, "refund", {"n": 1}, 1)).result == {"refunded": 89}
        assert (await box.call(gate, "refund", {"n": 2}, 1)).error == "HTTP 307: moved"
    assert seen == [("k", {"n": 1}), ("k", {"n": 2})]


async def test_an_unknown_tool_is_refused_without_naming_hidden_ones(toolbox_of, new_gate):
    async with toolbox_of({"name": "refund"}, {"name": "find"}) as box:
        event = await box.call(new_gate(allow=("find",)), "refunds", {}, 1)
    assert (event.source, event.error) == (
        "refused",
        "there is no tool 'refunds'; choose from find",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_files_tool_can_be_given_a_real_side(toolbox_of, tmp_path, encoding):
    chat = {"type": "function", "function": {"name": "parcel", "parameters": SKU, "strict": True}}
    flat = {"type": "function", "name": "b", "description": None, "parameters": {"properties": {}}}
    (tmp_path / "tools.json").write_text(json.dumps([chat, flat]), encoding)
    async with toolbox_of(PARCEL, tools_file="tools.json") as box:
        assert [spec.parameters for spec in box.specs] == [SKU, {"properties": {}}]
        assert box.real == {"parcel"}


async def test_every_mistake_is_listed_with_its_key(toolbox_of):
    mistakes = [
        ({"name": "a", "python": f"{SHOP}:find_parcl"}, "did you mean 'find_parcel'"),
        (PARCEL | {"url": "http://127.0.0.1/"}, "both `python` and `url`"),
        ({"name": "c", "url": "localhost/x"}, "not an HTTP address"),
        ({"name": "d", "parameters": {"type": "object", "required": True}}, "`parameters` of 'd'"),
        ({"name": "d"}, "already in `tools.3`"),
        ({"name": "e", "output": {"$ref": "order.json"}}, "never fetched"),
        ({"name": "f", "parameters": {"sku": {"type": "string"}}}, "type: object"),
    ]
    with pytest.raises(SetupError) as raised:
        async with toolbox_of(*(tool for tool, _ in mistakes)):
            pass
    for at, (problem, (_, words)) in enumerate(zip(raised.value.problems, mistakes, strict=True)):
        assert problem.startswith(f"app.tools.{at}: ")
        assert words in problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read"),
        ("[\n{,}]", "json:2: not valid JSON"),
        ('{"name": "a"}', "no list of tools"),
        ('[{"name": "a"}, 7]', "tool 2"),
        ('[{"function": {}}]', "`name`"),
        ('[{"name": "a", "input_schema": {}}]', "call its schema `parameters`"),
    ],
)
async def test_a_bad_tool_file_is_named(toolbox_of, tmp_path: Path, text, words):
    if text:
        (tmp_path / "tools.json").write_text(text)
    with pytest.raises(SetupError, match=rf"app\.tools_file: .*{words}"):
        async with toolbox_of(tools_file="tools.json"):
            pass
