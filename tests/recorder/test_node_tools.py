"""The shapes that a tool takes in Node."""

import pytest

from sparring.domain.ports import Ruling
from tests.recorder.harness import Gate, node, serving

SHAPES = ("zod", "json", "streaming", "named")
ORDERS = ("nameLast", "detailsFirst", "detailsBetween", "detailsLast")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(node("on-ai.mjs"), tmp_path_factory.mktemp("home")) as url:
        yield url


async def test_schemas_come_from_the_ai_packages_tools(app):
    specs = {spec.name: spec for spec in await app.recorder.probe(app.knock)}
    assert specs.keys() == {*SHAPES, *ORDERS, "awkward"}
    assert [specs[name].description for name in ORDERS] == ["", "Find.", "Find.", "Find."]
    assert specs["zod"].description == "Find an order."
    assert specs["zod"].parameters["properties"] == {"order": {"type": "string"}}
    assert specs["zod"].output["properties"] == {"price": {"type": "number"}}
    assert specs["json"].parameters == {"type": "object", "required": ["order"]}


@pytest.mark.parametrize("result", ["real", "made"])
async def test_each_shape_is_recorded_once_and_can_be_sandboxed(app, result):
    played = await app.play(*SHAPES, gate=Gate(result) if result == "made" else None)
    assert played.results == [result] * len(SHAPES)
    assert sorted((e.name, e.args, e.result) for e in played.observed.events) == [
        ("json", {"order": "1042"}, result),
        ("named", {"order": "1042", "count": 2}, result),
        ("streaming", {"order": "1042"}, result),
        ("zod", {"order": "1042"}, result),
    ]


async def test_name_details_and_function_come_in_any_order(app):
    assert (await app.play(*ORDERS)).results == ["real"] * len(ORDERS)
    played = await app.play(*ORDERS, gate=Gate("made"))
    assert played.results == ["made"] * len(ORDERS)
    assert {event.name for event in played.observed.events} == set(ORDERS)


async def test_a_result_that_is_no_json_breaks_nothing(app):
    played = await app.play("awkward")
    assert played.results == ["object"]
    assert played.observed.events[0].result == {
        "big": 10,
        "half": "?",
        "when": "1970-01-01T00:00:00.000Z",
        "map": {"a": None},
        "loop": "<object>",
    }


async def test_undeclared_reads_and_writes_are_unwatched(app):
    coverage = (await app.play()).observed.coverage
    assert not coverage.sees("write") and not coverage.sees("read", "orders")
    assert not coverage.sees("tool", "inBrowser")
    assert 'record({reads: ["NAME"], writes: ["NAME"]})' in coverage.gap


async def test_a_fabricated_failure_throws_only_past_an_output_schema(app):
    failure = Ruling("fabricated", {"error": "no such order"}, "no such order")
    played = await app.play("zod", "json", gate=Gate(zod=failure, json=failure))
    assert played.results == ["ToolRefusedError: no such order", {"error": "no such order"}]
