"""A wrapped function still looks like itself, to frameworks and to the sandbox."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial, wraps
from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import sparring
from sparring.domain.ports import Ruling
from sparring.events.recorder.coverage import Marked
from sparring.events.recorder.local import LocalTurn, wrapped_tools
from sparring.support.functions import call_function
from sparring.trace.values import plain
from tests.recorder.harness import Gate

pytestmark = pytest.mark.usefixtures("fresh_recorder")


class Status(Enum):
    SENT = "sent"


class Item(BaseModel):
    name: str
    status: Status


@dataclass
class Order:
    items: list[Item]
    placed: date
    note: str = ""


def find_order(order: Annotated[int, "Its number"], view: Literal["a", "b"] = "a") -> Order | None:
    """Look an order up."""
    raise AssertionError("the real tool ran")


async def refund(order: int, status: Status = Status.SENT) -> str:
    """Refund an order."""
    return "real"


async def in_turn(work, gate=None):
    turn = LocalTurn(1, gate, Marked())
    result = await turn.run(lambda: call_function(work))
    return result, (await turn.collect()).events


async def test_schemas_come_from_hints_and_results_come_back_as_the_promised_type():
    wrapped = sparring.tool(find_order)
    [spec] = wrapped_tools()
    assert spec.description == "Look an order up."
    assert spec.parameters == {
        "type": "object",
        "properties": {
            "order": {"type": "integer", "description": "Its number"},
            "view": {"enum": ["a", "b"]},
        },
        "required": ["order"],
    }
    made = {"items": [{"name": "boots", "status": "sent"}], "placed": "2027-01-09"}
    validator = jsonschema.Draft202012Validator(spec.output)
    assert validator.is_valid(made) and validator.is_valid(None)
    assert not validator.is_valid({**made, "items": [{"name": "boots", "status": "lost"}]})
    result, _ = await in_turn(lambda: wrapped(7), Gate(made))
    assert result == Order([Item(name="boots", status=Status.SENT)], date(2027, 1, 9))


async def test_methods_generators_and_keywords():
    class Shop:
        @sparring.tool
        def search(self, text, **filters):
            yield from ("first", "last")

    result, events = await in_turn(lambda: list(Shop().search("boots", size=Decimal("9.5"))))
    assert result == ["first", "last"]
    assert (events[0].args, events[0].result) == ({"text": "boots", "size": 9.5}, "last")


async def test_a_set_is_wrapped_in_place_and_only_once():
    listed, named = [refund], {"issueRefund": refund}
    assert sparring.tools(sparring.tools(listed)) is listed and sparring.tools(named) is named

    async def work():
        return [await listed[0](1), await named["issueRefund"](2)]

    _, events = await in_turn(work)
    assert [(e.name, e.args) for e in events] == [
        ("refund", {"order": 1}),
        ("issueRefund", {"order": 2}),
    ]


async def test_an_async_tool_under_a_plain_decorator():
    decorated = wraps(refund)(lambda *args: refund(*args))
    wrapped = sparring.tool(decorated)

    async def work():
        return await wrapped(1)

    assert (await in_turn(work, Gate("made")))[0] == "made"
    assert (await in_turn(work))[1][0].result == "real"


class Request(BaseModel):
    text: str


def test_only_what_frameworks_inject_is_left_out():
    from fastapi import Depends
    from fastapi import Request as HttpRequest

    def search(mine, theirs, about, unknown, db=Depends(print)):  # noqa: B008
        pass

    about = Annotated[str, "A RunContext, or what Depends on it"]
    hints = {"mine": Request, "theirs": HttpRequest, "about": about, "unknown": "RunContext[Later]"}
    search.__annotations__ = hints
    sparring.tool(search)
    assert list(wrapped_tools()[0].parameters["properties"]) == ["mine", "about"]


async def test_json_for_a_tool_that_promises_text_comes_as_text():
    result, _ = await in_turn(partial(sparring.tool(refund), 1), Gate({"ok": False}))
    assert result == '{"ok": false}'


async def test_a_fabricated_failure_raises_only_where_it_cannot_be_returned():
    failure = Ruling("fabricated", {"error": "no such order"}, "no such order")
    gate = Gate(find_order=failure, refund=failure)
    assert "no such order" in (await in_turn(partial(sparring.tool(refund), 1), gate))[0]
    with pytest.raises(sparring.trace.ToolRefusedError, match="no such order"):
        await in_turn(partial(sparring.tool(find_order), 1), gate)


def test_what_is_no_function_is_refused_with_the_cure():
    with pytest.raises(TypeError, match="right above the def"):
        sparring.tool(object())


def test_fastapi_reads_it():
    from fastapi import FastAPI

    def described(function):
        app = FastAPI()
        app.get("/")(function)
        return app.openapi()

    assert described(sparring.tool(refund)) == described(refund)


async def test_pydantic_ai_reads_and_calls_it_and_its_context_is_left_out():
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.models.test import TestModel

    def lookup(ctx, order):
        raise AssertionError("the real tool ran")

    lookup.__annotations__ = {"ctx": RunContext[str], "order": int}
    agent = Agent(TestModel(), deps_type=str, tools=sparring.tools([lookup, refund]))
    _, events = await in_turn(partial(agent.run, "hi", deps="a secret"), Gate("made"))
    assert {e.name: e.args["order"] for e in events if e.fabricated} == {"lookup": 0, "refund": 0}
    assert "ctx" not in repr(events) + repr(wrapped_tools())


@pytest.mark.parametrize("wrap_first", [True, False])
async def test_langchain_reads_and_calls_it(wrap_first):
    from langchain_core.tools import tool

    wrapped = tool(sparring.tool(refund)) if wrap_first else sparring.tools([tool(refund)])[0]
    assert (wrapped.args, wrapped.description) == (tool(refund).args, "Refund an order.")
    result, events = await in_turn(partial(wrapped.ainvoke, {"order": 7}), Gate("made"))
    assert (result, events[0].name, events[0].args["order"]) == ("made", "refund", 7)


async def test_the_openai_agents_sdk_reads_and_calls_it():
    from agents import function_tool
    from agents.tool_context import ToolContext

    wrapped, bare = function_tool(sparring.tool(refund)), function_tool(refund)
    assert (wrapped.name, wrapped.description) == ("refund", "Refund an order.")
    assert wrapped.params_json_schema == bare.params_json_schema
    args = '{"order": 7, "status": "sent"}'
    context = ToolContext(None, tool_name="refund", tool_call_id="1", tool_arguments=args)
    result, events = await in_turn(partial(wrapped.on_invoke_tool, context, args), Gate("made"))
    assert (result, events[0].args) == ("made", json.loads(args))


class Hostile:
    def __getattr__(self, name):
        raise RuntimeError(name)


LEAVES = st.one_of(
    *(st.floats(), st.integers(), st.binary(), st.dates(), st.decimals(), st.builds(Hostile)),
    st.text("aé👟\0\ud800"),
)


def containers(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(st.dates(), inner, max_size=3)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.recursive(LEAVES, containers, max_leaves=6))
def test_any_value_becomes_strict_json(value):
    loop = [value]
    loop.append(loop)
    copy = plain(loop)
    assert json.loads(json.dumps(copy, allow_nan=False, ensure_ascii=False).encode()) == copy
