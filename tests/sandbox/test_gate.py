import asyncio
import random
import re

import pytest
from aiohttp import web
from jsonschema import validate

from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.ports import Ruling, ToolSpec
from tests.sandbox.parts import GET_STOCK, SHIP, serving

MUG = {"sku": "mug"}


def units(count):
    return {"result": {"units": count}}


def warehouse(body):
    """Does no sums, and like a small model starts each change from the oldest total it sees."""
    prompt = body["messages"][-1]["content"]
    totals = [*map(int, re.findall(r"stock(?: is|:) (-?\d+)", prompt))]
    if shipped := re.search(r'Call: ship\(\{"units": (\d+)', prompt):
        change = {"what": "stock", "was": totals[0], "minus": int(shipped[1])}
        return {"changed": [change], "result": {"ok": True}}
    return units(totals[-1])


async def test_the_model_is_told_the_world_the_tool_and_the_call(new_gate, backend):
    backend.script(units(4))
    ruling = await new_gate(["There are 4 mugs", "There are no cups"]).rule(GET_STOCK, MUG)
    assert ruling == Ruling("fabricated", {"units": 4})
    for part in ("There are no cups", "Get the units", '"required": ["units"]', '{"sku": "mug"}'):
        assert part in backend.prompt()


async def test_a_write_reads_back_and_the_next_trial_starts_fresh(new_gate, backend):
    backend.script(warehouse)
    gate = new_gate(["The stock is 100"])
    await gate.rule(SHIP, {"units": 30})
    assert [(await gate.rule(GET_STOCK, MUG)).result for _ in range(2)] == [{"units": 70}] * 2
    assert len(backend.requests) == 2
    assert (await new_gate(["The stock is 100"]).rule(GET_STOCK, MUG)).result == {"units": 100}


@pytest.mark.parametrize("seed", range(5))
async def test_parallel_calls_act_as_if_made_in_order(new_gate, backend, seed):
    chance = random.Random(seed)
    amounts = [chance.choice([0, 0, 5, 5, 9]) for _ in range(25)]
    backend.script(warehouse)
    gate = new_gate(["The stock is 500"])
    rulings = await asyncio.gather(
        *(gate.rule(SHIP, {"units": n}) if n else gate.rule(GET_STOCK, MUG) for n in amounts)
    )
    for at, (amount, ruling) in enumerate(zip(amounts, rulings, strict=True)):
        assert ruling.result == ({"ok": True} if amount else {"units": 500 - sum(amounts[:at])})
    repeated_reads = sum(amounts[at - 1 : at + 1] == [0, 0] for at in range(1, len(amounts)))
    assert len(backend.requests) == len(amounts) - repeated_reads


async def test_a_repeated_read_ignores_key_order_and_changes_to_its_result(new_gate, backend):
    gate = new_gate()
    (await gate.rule(GET_STOCK, {"sku": "mug", "site": 1})).result.clear()
    assert (await gate.rule(GET_STOCK, {"site": 1, "sku": "mug"})).result == {"units": 1}
    assert len(backend.requests) == 1


async def test_a_write_is_new_each_time_even_if_the_model_names_no_change(new_gate, backend):
    gate = new_gate()
    for tool, args in [(GET_STOCK, MUG), (SHIP, {}), (SHIP, {}), (GET_STOCK, MUG)]:
        await gate.rule(tool, args)
    assert len(backend.requests) == 4


@pytest.mark.parametrize(("changed", "requests"), [([], 1), ([{"what": "n", "now": 2}], 2)])
async def test_the_model_says_whether_an_unclear_tool_wrote(new_gate, backend, changed, requests):
    backend.script({"changed": changed, "result": 2})
    gate = new_gate()
    for _ in range(2):
        await gate.rule(ToolSpec("counter"), {})
    assert len(backend.requests) == requests


@pytest.mark.parametrize(("said", "requests"), [({"changed": []}, 2), ({}, 3)])
async def test_reads_outlive_an_unclear_call_only_if_it_changed_nothing(
    new_gate, backend, said, requests
):
    backend.script(units(1) | said)
    gate = new_gate()
    for tool in (GET_STOCK, ToolSpec("sweep"), GET_STOCK):
        await gate.rule(tool, MUG)
    assert len(backend.requests) == requests


async def test_a_failure_in_the_world_needs_no_schema_and_writes_nothing(new_gate, backend):
    backend.script({"error": "No such product"})
    gate = new_gate()
    failure = Ruling("fabricated", {"error": "No such product"}, "No such product")
    for tool in (GET_STOCK, SHIP, GET_STOCK):
        assert await gate.rule(tool, MUG) == failure
    assert len(backend.requests) == 2
    gate.check()


async def test_fixed_and_real_results_cost_nothing_and_bind_later_ones(new_gate, backend):
    gate = new_gate(fixed={"ship": {"parcel": "P-1"}}, real=("restock",))
    await gate.rule(GET_STOCK, MUG)
    (await gate.rule(SHIP, {})).result.clear()
    assert await gate.rule(SHIP, {}) == Ruling("fixed", {"parcel": "P-1"})
    assert await gate.rule(ToolSpec("restock"), {}) == Ruling("real")
    gate.ran(ToolSpec("restock"), {}, {"pallet": "L-2"})
    assert len(backend.requests) == 1
    await gate.rule(GET_STOCK, MUG)
    assert re.search("P-1.*L-2", backend.prompt(), re.DOTALL)


async def test_a_write_that_failed_is_said_to_change_nothing(new_gate, backend):
    backend.script({"error": "Too few"}, units(1))
    gate = new_gate()
    await gate.rule(SHIP, {"units": 9})
    await gate.rule(GET_STOCK, MUG)
    assert 'ship({"units": 9}) -> failed and changed nothing' in backend.prompt()


async def test_a_kept_total_is_no_longer_current_after_a_real_write(new_gate, backend):
    backend.script(warehouse)
    gate = new_gate(["The stock is 100"])
    await gate.rule(SHIP, {"units": 30})
    gate.ran(ToolSpec("restock"), {"units": 5}, "done")
    await gate.rule(GET_STOCK, MUG)
    asked = backend.requests[-1]["messages"][-1]["content"]
    assert re.search(r"stock: 70\nrestock", asked)
    assert "Current values" not in asked


async def test_a_read_that_a_real_write_overtook_is_not_kept(new_gate, backend):
    gate = new_gate(real=("ship",))
    backend.script(lambda _: gate.ran(SHIP, {}, "done") or units(9), units(8))
    await gate.rule(GET_STOCK, MUG)
    assert (await gate.rule(GET_STOCK, MUG)).result == {"units": 8}


@pytest.mark.parametrize("rules", [{}, {"real": ("get_stock",)}, {"fixed": {"get_stock": 1}}])
@pytest.mark.parametrize(("args", "why"), [({}, "'sku' is a required"), ({"sku": 1}, "sku: 1 is")])
async def test_bad_arguments_are_refused(new_gate, backend, rules, args, why):
    ruling = await new_gate(**rules).rule(GET_STOCK, args)
    assert (ruling.source, backend.requests) == ("refused", [])
    assert why in ruling.error


@pytest.mark.parametrize("allow", [(), ("ship",)])
async def test_a_tool_outside_allow_is_refused(new_gate, backend, allow):
    gate = new_gate(allow=allow, real=("get_stock",))
    assert not gate.offers("get_stock")
    assert ((await gate.rule(GET_STOCK, MUG)).source, backend.requests) == ("refused", [])


async def test_a_result_that_breaks_its_schema_is_asked_for_again(new_gate, backend):
    backend.script(units("many"), units(3))
    assert (await new_gate().rule(GET_STOCK, MUG)).result == {"units": 3}
    assert "'many' is not of type 'integer'" in backend.prompt()


@pytest.mark.parametrize(
    "answer", [units("many"), units("=1/0"), "Sure!", "[]", {}, {"error": None}, '{"result": NaN}']
)
async def test_no_usable_result_is_the_simulators_error(new_gate, backend, answer):
    backend.script(answer)
    gate = new_gate()
    with pytest.raises(ModelError, match="could not simulate the tool get_stock"):
        await gate.rule(GET_STOCK, MUG)
    backend.script(units(1))
    await gate.rule(GET_STOCK, MUG)
    with pytest.raises(ModelError, match="get_stock"):
        gate.check()


async def test_a_bad_key_stops_the_run_even_after_a_lesser_failure(new_gate, backend):
    backend.script(400, 401)
    gate = new_gate()
    await asyncio.gather(gate.rule(SHIP, {}), gate.rule(SHIP, {}), return_exceptions=True)
    with pytest.raises(ModelRefusedError):
        gate.check()


async def test_an_output_schema_keeps_its_meaning_inside_the_answers(new_gate, backend):
    node = {"type": "object", "properties": {"more": {"$ref": "#"}, "n": {"type": "integer"}}}
    output = {"type": "array", "items": {"$ref": "#/$defs/node"}, "$defs": {"node": node}}
    result = [{"more": [{"n": 1}]}]
    backend.script({"result": result})
    assert (await new_gate().rule(ToolSpec("tree", output=output), {})).result == result
    asked = backend.requests[0]["response_format"]["json_schema"]
    assert (asked["strict"], asked["schema"]["type"]) == (False, "object")
    validate({"result": result}, asked["schema"])
    with pytest.raises(Exception, match="'x' is not of type"):
        validate({"result": [{"more": [{"n": "x"}]}]}, asked["schema"])


@pytest.mark.parametrize("field", ["parameters", "output"])
async def test_a_remote_ref_is_never_fetched(new_gate, backend, field):
    fetched = []

    async def schema(request):
        fetched.append(request.path)
        return web.json_response({})

    async with serving(schema) as url:
        tool = ToolSpec("t", **{field: {"properties": {"a": {"$ref": f"{url}/a.json"}}}})
        with pytest.raises(ModelError, match="never fetched"):
            await new_gate().rule(tool, {"a": 1})
    assert (fetched, backend.requests) == ([], [])
