import csv
import itertools
import random
from collections import defaultdict

import pytest
from scipy import stats

from sparring.domain.statistics import (
    Table,
    cochran_mantel_haenszel,
    fisher_exact,
    pass_hat_k,
    smallest_p,
    tarone_level,
    wilson,
)
from tests.support.shared import shared


def random_table(rng, largest):
    before, after = rng.randint(1, largest), rng.randint(1, largest)
    return Table(rng.randint(0, before), before, rng.randint(0, after), after)


def cells(table):
    return [
        [table.passed_before, table.settled_before - table.passed_before],
        [table.passed_after, table.settled_after - table.passed_after],
    ]


@pytest.mark.parametrize("settled", [1, 2, 10, 37, 500])
def test_wilson_agrees_with_scipy(settled):
    for passed in {*range(0, settled, 1 + settled // 40), settled}:
        expected = stats.binomtest(passed, settled).proportion_ci(method="wilson")
        assert wilson(passed, settled) == pytest.approx(tuple(expected), abs=1e-12)


def test_an_interval_holds_its_own_rate():
    for settled in range(1, 501):
        assert wilson(0, settled)[0] == 0
        assert wilson(settled, settled)[1] == 1


def test_nothing_settled_gives_no_figures():
    assert wilson(0, 0) is None
    assert pass_hat_k(0, 0) == {}


def test_pass_hat_k_is_the_chance_of_drawing_only_passes():
    figures = pass_hat_k(47, 50)
    assert list(figures) == [*range(1, 21), 50]
    for k, chance in figures.items():
        assert chance == pytest.approx(stats.hypergeom.pmf(k, 50, 47, k))


def test_fisher_agrees_with_scipy():
    rng = random.Random(1)
    tables = [random_table(rng, largest) for largest in (3, 20, 500) for _ in range(100)]
    tables += [Table(a, 8, b, 8) for a, b in itertools.product(range(9), repeat=2)]
    for table in tables:
        assert fisher_exact(table) == pytest.approx(stats.fisher_exact(cells(table)).pvalue)


def test_the_smallest_p_is_that_of_the_most_extreme_table():
    assert smallest_p(Table(3, 4, 1, 4)) == pytest.approx(2 / 70)
    assert smallest_p(Table(20, 20, 19, 20)) == 1


def test_tarone_counts_only_tables_that_could_be_significant():
    rng = random.Random(2)
    for _ in range(200):
        tables = [random_table(rng, 9) for _ in range(rng.randint(0, 12))]
        tests = next(
            k for k in itertools.count(1) if sum(smallest_p(t) <= 0.04 / k for t in tables) <= k
        )
        assert tarone_level(tables, 0.04) == 0.04 / tests
    assert tarone_level([Table(20, 20, 20, 20)] * 29 + [Table(20, 20, 14, 20)], 0.04) == 0.04


def test_one_stratum_is_yates_chi_squared_with_one_trial_less():
    table = Table(45, 50, 24, 40)
    statistic = stats.chi2_contingency(cells(table), correction=True).statistic * 89 / 90
    assert cochran_mantel_haenszel([table]) == pytest.approx(stats.chi2.sf(statistic, 1))


@pytest.mark.filterwarnings("ignore:divide by zero")  # in the kurtosis, which is not used
def test_strata_add_their_hypergeometric_moments():
    rng = random.Random(3)
    for _ in range(20):
        tables = [random_table(rng, 30) for _ in range(6)]
        shift = variance = 0
        for t in tables:
            margins = t.settled_before + t.settled_after, t.passed_before + t.passed_after
            shift += t.passed_after - stats.hypergeom.mean(*margins, t.settled_after)
            variance += stats.hypergeom.var(*margins, t.settled_after)
        expected = stats.chi2.sf(max(abs(shift) - 0.5, 0) ** 2 / variance, 1)
        assert cochran_mantel_haenszel(tables) == pytest.approx(expected)


def test_runs_that_never_vary_show_no_shift():
    assert cochran_mantel_haenszel([Table(5, 5, 5, 5), Table(0, 3, 0, 3)]) == 1


def test_tau_bench_rewards_give_the_published_pass_hat_k():
    rewards = defaultdict(list)
    with shared("data/tau/rewards-airline-gpt-4o.csv").open() as rows:
        for row in csv.DictReader(rows):
            rewards[row["task_id"]].append(float(row["reward"]) == 1)
    tasks = [pass_hat_k(sum(trials), len(trials)) for trials in rewards.values()]
    means = [round(sum(task[k] for task in tasks) / len(tasks), 3) for k in (1, 2, 3, 4)]
    assert means == [0.420, 0.273, 0.220, 0.200]
