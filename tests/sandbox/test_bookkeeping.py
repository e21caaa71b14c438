"""The parts of the sandbox that need no model."""

import random
from decimal import Decimal

import pytest

from sparring.domain.simulation import Simulation, ToolRules
from sparring.llm.types import UnreadableError
from sparring.sandbox.arithmetic import expressions_in, with_sums, worked_out
from sparring.sandbox.effects import effect_of
from sparring.sandbox.ledger import Change, Directions, Ledger, as_move, change_schema
from sparring.sandbox.rules import problems
from sparring.sandbox.schemas import BadSchemaError, misfit


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("=100-30", 70),
        ("=0.1 + 0.2", 0.3),
        ("=-(2+3)*4/8", -2.5),
        ({"a": ["=2*3", "2*3", "=A1+1", "=", 4]}, {"a": [6, "2*3", "=A1+1", "=", 4]}),
        ("=7+7", "=7+7"),
    ],
)
def test_sums_are_worked_out_unless_they_are_the_apps_data(written, value):
    assert worked_out(written, 'set_cell({"formula": "=7+7"})') == value


def test_a_schema_can_let_sums_stand_for_its_numbers():
    schema = with_sums(
        {"properties": {"type": {"type": "integer"}, "all": {"items": {"type": "number"}}}}
    )
    assert misfit({"type": "=1+2", "all": ["=1.5", "=3*4"]}, schema) is None
    assert misfit({"type": "three"}, schema)


@pytest.mark.parametrize(("second_was", "total"), [(50, 34), (42, 34), (900, 892)])
def test_a_kept_total_replaces_only_a_start_that_is_out_of_date(second_was, total):
    ledger = Ledger()
    ledger.apply([Change("lamps", was=50, minus=8), Change("lamps", was=second_was, minus=8)])
    assert ledger.lines() == [f"- lamps: {total}"]


@pytest.mark.parametrize(
    ("was", "now", "args", "result", "plus"),
    [
        ("50", "42", {"units": 8}, "done", -8),
        (0.1, 0.3, {"lines": [{"amount": 0.2}]}, "done", 0.2),
        ("12500", "9000", {"points": 3750}, {"points": "=12500-3750"}, -3750),
        (12500, 9000, {"points": 3750}, {"others": "=500-3750"}, None),
        (2, 5, {"line": 3, "quantity": 5}, "done", None),
        (0, 8, {"quantity": 8}, "done", None),
        ("5550100", "5550177", {"phone": "5550177"}, "done", None),
        ("open", 3, {"id": 3}, "done", None),
    ],
)
def test_a_total_is_told_from_a_value_that_was_set(was, now, args, result, plus):
    assert as_move(Change("it", was, now), args, result).plus == plus


@pytest.mark.parametrize(
    ("tool", "args", "may_add"),
    [
        ("adjust", {"why": "sold", "units": 12.5}, False),
        ("adjust", {"why": "returned", "units": 12.5}, True),
        ("adjust", {"why": "sold", "units": -12.5}, True),
        ("restock", {"why": "sold", "units": 12.5}, True),
    ],
)
def test_a_call_of_the_same_kind_moves_a_total_the_same_way(tool, args, may_add):
    directions = Directions()
    directions.learn("adjust", {"why": "sold", "units": 8}, [Change("lamps", was=50, plus=-8)])
    schema = change_schema(args, directions.of(tool, args))
    total = {"what": "lamps", "was": 42}
    assert misfit(total | {"minus": args["units"]}, schema) is None
    assert (misfit(total | {"plus": args["units"]}, schema) is None) == may_add


def test_only_an_expression_is_worked_out_for_the_model():
    args = {"expression": "(152 + 103) * 3", "date": "2024-11-15", "formula": "9**9", "expr": "1/0"}
    assert [*expressions_in(args)] == [("(152 + 103) * 3", 765)]


def test_money_adds_up_to_the_cent():
    chance = random.Random(1)
    for _ in range(500):
        a, b = (Decimal(chance.randrange(10**7)) / 100 for _ in range(2))
        assert Decimal(str(worked_out(f"={a}-{b}", ""))) == a - b


@pytest.mark.parametrize(
    "written", ["=9**9**9", "=1/0", "=1+", "=9*January", "=2(3)", "=1 if 1 else 2"]
)
def test_what_is_no_sum_is_asked_for_again(written):
    with pytest.raises(UnreadableError):
        worked_out(written, "")


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("findOrder", "", "read"),
        ("get_refund_status", "Get a refund. Create one first.", "read"),
        ("stock", "Gets the stock.", "read"),
        ("order_status", "The current state of an order.", "read"),
        ("stock_level", "How many are left.", "read"),
        ("sweep", "The tool that empties a cart.", None),
        ("issueRefund", "", "write"),
        ("CANCEL-ORDER", "", "write"),
        ("refund_status", "Get the status of a refund.", None),
        ("find_or_create_user", "", None),
        ("get_number", "Create a queue number.", None),
        ("check_in", "", None),
        ("checkOut", "", None),
        ("think", "", None),
        ("查询", "", None),
    ],
)
def test_only_plain_words_decide_between_read_and_write(name, description, effect):
    assert effect_of(name, description) == effect


@pytest.mark.parametrize(
    "schema",
    [{"type": "text"}, {"$ref": "#/$defs/gone"}, {"$ref": "#"}, {"$ref": "file:///a.json"}],
)
def test_an_unusable_schema_is_not_the_values_fault(schema):
    with pytest.raises(BadSchemaError):
        misfit({}, schema)


def test_a_schema_is_read_in_its_own_draft():
    pair = {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]}
    assert misfit(["a", 1], pair) is None
    assert misfit([1], pair) == "0: 1 is not of type 'string'"


def test_a_pattern_is_javascript():
    name = {"type": "string", "pattern": r"^(?<name>\p{L}+)$"}
    assert misfit("Zoë", name) is None
    assert "does not match" in misfit("Zoë 2", name)


@pytest.mark.parametrize(
    ("rules", "place", "words"),
    [
        ({"allow": ("ship", "findOrdr")}, ("allow", 1), "did you mean 'findOrder'?"),
        ({"real": ("FindOrder",)}, ("real", 0), "did you mean 'findOrder'?"),
        ({"fixed": {"shop": 1}}, ("fixed", "shop"), "did you mean 'ship'?"),
        ({"real": ("ship",)}, ("real", 0), "no real side"),
        ({"allow": (), "fixed": {"ship": 1}}, ("fixed", "ship"), "not in `allow`"),
        ({"allow": ("ship",), "real": ("findOrder",)}, ("real", 0), "not in `allow`"),
        ({"real": ("findOrder",), "fixed": {"findOrder": 1}}, ("real", 0), "both"),
    ],
)
def test_each_mistake_in_the_rules_has_its_place(rules, place, words):
    simulation = Simulation(tools=ToolRules(**rules))
    [(keys, message)] = problems(simulation, ["findOrder", "ship"], ["findOrder"])
    assert keys == ("tools", *place)
    assert words in message


def test_sound_rules_have_no_problems():
    rules = ToolRules(allow=("a", "b"), real=("a",), fixed={"b": None})
    assert problems(Simulation(tools=rules), ["a", "b", "c"], ["a"]) == []
