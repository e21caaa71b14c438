import random

from sparring.domain.transcript import NOTHING_OBSERVED, Coverage, Event, Observed
from sparring.events.merge import merge

ALL_TOOLS = Coverage(kinds=("tool",))


def call(name, args=None, result=None, **more):
    return Event(1, "tool", name, args, result, **more)


def merged(*sources):
    return list(merge([Observed(tuple(events)) for events in sources]).events)


def test_a_lone_source_is_returned_as_it_is():
    only = Observed((call("refund"),), ALL_TOOLS)
    assert merge([NOTHING_OBSERVED, only, Observed()]) is only
    assert merge([]) == NOTHING_OBSERVED


def test_a_call_seen_twice_counts_once_and_each_source_fills_the_other():
    assert merged(
        [call("refund", {"amount": 89, "order": 1})],
        [call("refund", {"order": 1.0, "amount": 89.0}, {"ok": True})],
        [call("refund", error="declined")],
    ) == [call("refund", {"amount": 89, "order": 1}, {"ok": True}, error="declined")]


def test_two_real_calls_count_twice():
    same = call("refund", {"amount": 89})
    assert merged([same, same], [same]) == merged([same], [same, same]) == [same, same]
    assert len(merged([call("set", {"on": 1})], [call("set", {"on": True})])) == 2


def test_a_call_without_arguments_does_not_take_the_place_of_an_exact_twin():
    first, second = call("find", {"id": 1}), call("find", {"id": 2})
    assert merged([first, second], [call("find", result="two"), first]) == [
        first,
        call("find", {"id": 2}, "two"),
    ]


def test_a_source_that_saw_every_call_bounds_the_count():
    wrapped = Coverage(named=(("tool", "refund"),))
    recorded = Observed((call("refund", {"amount": 89, "currency": "EUR"}),), wrapped)
    assert merge([recorded, Observed((call("refund", {"amount": "89"}),))]) == recorded


def test_coverage_is_the_union_and_gaps_are_kept():
    recorder = Observed(coverage=Coverage(("error",), (("read", "orders"),), "wrap the tool"))
    spans = Observed(coverage=Coverage(gap="no spans came"))
    assert merge([recorder, Observed(coverage=ALL_TOOLS), spans]).coverage == Coverage(
        ("error", "tool"), (("read", "orders"),), "wrap the tool; no spans came"
    )


def test_any_part_of_the_truth_merges_with_the_whole_to_the_whole():
    rng = random.Random(3)
    for _ in range(300):
        truth = [call(rng.choice("abc"), {"n": n}) for n in range(rng.randrange(9))]
        part = [event for event in truth if rng.random() < 0.5]
        assert merged(part, truth) == merged(truth, part) == truth
