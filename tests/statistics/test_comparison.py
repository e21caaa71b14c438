from statistics import mean

import pytest

from sparring.domain.changes import OVERALL
from sparring.domain.comparison import baseline_failures, compare
from tests.reports.samples import result, run_of
from tests.statistics.simulate import comparisons


def runs(before, after, **fields):
    return run_of(result("a", *before)), run_of(result("a", *after, **fields))


@pytest.mark.parametrize(
    ("before", "after", "verdict", "exit_code"),
    [
        ((20, 0), (8, 12), "worse", 1),
        ((8, 12), (20, 0), "better", 0),
        ((20, 0), (19, 1), "no clear change", 0),
        ((20, 0), (20, 0), "no clear change", 0),
        ((4, 0), (0, 4), "worse", 1),
        ((3, 0), (0, 3), "no clear change", 3),
        ((1, 0), (1, 0), "no clear change", 3),
    ],
)
def test_one_simulation(before, after, verdict, exit_code):
    comparison = compare(*runs(before, after))
    assert (comparison.simulations[0].verdict, comparison.exit_code) == (verdict, exit_code)
    assert comparison.runs_needed == (4 if exit_code == 3 else None)


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (result("a", 0, 20, fingerprint="new"), "its file changed"),
        (result("a", 0, 0, error=20), "did not settle in the second run"),
        (result("a", 0, 5, error=15), "did not settle in the second run"),
        (result("a", 9, 0, unplayed=11), "did not settle in the second run"),
        (result("b", 0, 20), "only in the second run"),
    ],
)
def test_not_comparable(after, reason):
    comparison = compare(run_of(result("a", 20, 0)), run_of(after))
    change = comparison.simulations[0]
    assert (change.verdict, change.reason) == ("not comparable", reason)
    assert (comparison.overall, comparison.exit_code) == ("not comparable", 3)


@pytest.mark.parametrize("simulations", [1, 2, 30, 200])
def test_the_runs_that_it_asks_for_are_just_enough(simulations):
    def collapse(trials):
        names = [f"s{at}" for at in range(simulations)]
        before = run_of(*(result(name, trials, 0) for name in names))
        return compare(before, run_of(*(result(name, 0, trials) for name in names)))

    needed = collapse(1).runs_needed
    assert {change.verdict for change in collapse(needed).simulations} == {"worse"}
    assert {change.verdict for change in collapse(needed - 1).simulations} == {"no clear change"}


def test_one_outage_hides_no_fall():
    before, after = run_of(result("a", 19, 0, error=1)), run_of(result("a", 5, 15))
    assert compare(before, after).worse == ["a", OVERALL]


def test_many_small_falls_are_worse_overall():
    before = run_of(*(result(f"s{at}", 20, 0) for at in range(10)))
    after = run_of(*(result(f"s{at}", 18, 2) for at in range(10)))
    assert baseline_failures(before, after) == [OVERALL]
    assert compare(before, after).exit_code == 1
    assert compare(after, before).overall == "better"


def test_a_gain_elsewhere_hides_no_fall():
    before = run_of(result("a", 20, 0), result("b", 0, 20), result("c", 0, 20))
    after = run_of(result("a", 0, 20), result("b", 20, 0), result("c", 20, 0))
    comparison = compare(before, after)
    assert (comparison.overall, comparison.exit_code) == ("better", 1)


def test_a_quarantined_simulation_is_shown_and_never_gates():
    before = run_of(result("a", 20, 0), result("b", 20, 0))
    after = run_of(result("a", 0, 20, quarantine="flaky", gates=False), result("b", 20, 0))
    comparison = compare(before, after)
    assert comparison.simulations[0].verdict == "worse"
    assert (comparison.overall, comparison.exit_code) == ("no clear change", 0)
    assert baseline_failures(before, after) == []


@pytest.mark.parametrize(
    ("before", "after", "fields", "fails"),
    [
        ((20, 0), (19, 1), {}, False),
        ((20, 0), (13, 7), {}, True),
        ((1, 0), (0, 1), {}, True),
        ((0, 1), (0, 1), {}, False),
        ((0, 20), (0, 20), {}, False),
        ((20, 0), (19, 1), {"fingerprint": "new"}, True),
        ((1, 0), (0, 0), {"error": 1}, False),
        ((1, 0), (0, 1), {"quarantine": "flaky"}, False),
    ],
)
def test_baseline(before, after, fields, fails):
    assert baseline_failures(*runs(before, after, **fields)) == (["a"] if fails else [])


def test_a_new_simulation_that_fails_fails_the_baseline():
    assert baseline_failures(run_of(), run_of(result("new", 19, 1))) == ["new"]


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_false_alarms_are_rare(rate):
    assert mean(c.exit_code == 1 for c in comparisons([rate] * 30, [rate] * 30, 500)) < 0.03


def test_power_for_one_large_fall():
    trials = comparisons([0.95] * 30, [0.4] + [0.95] * 29, 400)
    assert mean(c.simulations[0].verdict == "worse" for c in trials) >= 0.9


def test_power_for_a_small_fall_everywhere():
    trials = comparisons([0.9] * 30, [0.8] * 30, 500)
    assert mean(c.overall == "worse" for c in trials) == pytest.approx(0.99, abs=0.01)
