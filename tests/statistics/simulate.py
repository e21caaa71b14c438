"""Seeded simulations of the two decision rules."""

import random

from sparring.domain.comparison import compare
from sparring.domain.sequential import SequentialTest
from tests.reports.samples import result, run_of


def sequential_tests(rate, threshold, cap, repeats):
    """Each finished test, with what the plain gate says of all the trials up to the cap."""
    rng = random.Random(5)
    for _ in range(repeats):
        outcomes = ["passed" if rng.random() < rate else "failed" for _ in range(cap)]
        test = SequentialTest(threshold, cap)
        while test.decision is None and test.counted < cap:
            test.add(test.counted, outcomes[test.counted])
        yield test, "passed" if outcomes.count("passed") / cap >= threshold else "failed"


def comparisons(rates_before, rates_after, repeats, trials=20):
    rng = random.Random(7)
    results = {
        (at, passed): result(f"s{at}", passed, trials - passed)
        for at in range(len(rates_before))
        for passed in range(trials + 1)
    }

    def play(rates):
        passes = [sum(rng.random() < rate for _ in range(trials)) for rate in rates]
        return run_of(*(results[key] for key in enumerate(passes)))

    return [compare(play(rates_before), play(rates_after)) for _ in range(repeats)]
