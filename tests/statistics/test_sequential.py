import random
from statistics import mean

import pytest

from sparring.domain.sequential import SequentialTest
from tests.statistics.simulate import sequential_tests

OUTCOMES = {"p": "passed", "f": "failed", "e": "error", "i": "inconclusive"}


def decide(threshold, cap, letters, order=None):
    test = SequentialTest(threshold, cap)
    for index in order or range(len(letters)):
        test.add(index, OUTCOMES[letters[index]])
    return test.decision, test.counted


@pytest.mark.parametrize(
    ("threshold", "cap", "letters", "expected"),
    [
        (0.9, 100, "p" * 40, ("passed", 32)),
        (0.9, 100, "f" * 9, ("failed", 3)),
        (0.9, 100, "fefif", ("failed", 5)),
        (0.9, 100, "e" * 99, (None, 99)),
        (0.9, 10, "ff", ("failed", 2)),
        (0.9, 10, "p" * 9, ("passed", 9)),
        (0.9, 10, "p" * 8 + "fp", (None, 10)),
        (0.9, 10, "p" * 8 + "ff", (None, 10)),
        (1, 500, "p" * 500, (None, 500)),
        (1, 500, "ppfp", ("failed", 3)),
        (0, 10, "ef", ("passed", 2)),
        (0.5, 100, "i" * 9 + "p" * 9, ("passed", 18)),
    ],
)
def test_decisions(threshold, cap, letters, expected):
    assert decide(threshold, cap, letters) == expected


def test_quick_failures_wait_for_slower_trials_before_them():
    assert decide(0.9, 100, "pfff", order=[1, 2, 3]) == (None, 0)


def test_the_order_of_arrival_changes_nothing():
    rng = random.Random(1)
    for _ in range(200):
        letters = rng.choices("pfei", weights=[rng.randint(1, 60), 2, 1, 1], k=60)
        order = rng.sample(range(60), 60)
        assert decide(0.8, 60, letters, order) == decide(0.8, 60, letters)


@pytest.mark.parametrize(("rate", "expected"), [(0.3, 4.5), (0.6, 11.6), (0.99, 41.6)])
def test_expected_number_of_trials(rate, expected):
    used = mean(test.counted for test, _ in sequential_tests(rate, 0.9, 100, 2000))
    assert used == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("threshold", [0.5, 0.9, 0.95])
def test_at_the_threshold_a_stop_overrules_the_plain_gate_under_5_percent_each_way(threshold):
    tests = list(sequential_tests(threshold, threshold, 100, 1500))
    for decision in ("passed", "failed"):
        assert mean(test.decision == decision != plain for test, plain in tests) <= 0.05


@pytest.mark.parametrize(("rate", "wrong"), [(0.8, "passed"), (0.95, "failed")])
def test_away_from_the_threshold_a_stop_is_seldom_wrong(rate, wrong):
    assert mean(test.decision == wrong for test, _ in sequential_tests(rate, 0.9, 100, 1000)) < 0.05
