from sparring.domain.comparison import compare
from sparring.domain.results import Latency
from sparring.domain.usage import Usage
from sparring.reports.comparison import describe
from tests.reports.samples import result, run_of


def test_verdicts_stand_beside_cost_and_latency():
    before = run_of(
        result("shipping", 20, 0, latency=Latency(1200, 2000, None)),
        result("refund", 20, 0),
        id="one",
        usage=Usage(40, 9000, 1000, 0.4),
    )
    after = run_of(
        result("shipping", 19, 1, latency=Latency(300, 900, None)),
        result("refund", 8, 12),
        id="two",
        variant="cheap",
        usage=Usage(40, 9000, 500, None),
    )
    assert describe(compare(before, after)).splitlines() == [
        "Simulation  Before               After               p       Verdict",
        "refund      20/20 (84% to 100%)  8/20 (22% to 61%)   <0.001  worse",
        "shipping    20/20 (84% to 100%)  19/20 (76% to 99%)  1.000   no clear change",
        "",
        "                Before              After",
        "Run             one                 two",
        "Variant         default             cheap",
        "Pass rate       100% of 40 settled  68% of 40 settled",
        "Mean reply      1.2 s               300 ms",
        "Model tokens    10,000              9,500",
        "Model cost      $0.4000             price unknown",
        "Cost per trial  $0.0100             price unknown",
        "",
        "Overall: worse. Of 2 simulations: 1 worse, 1 no clear change. Overall p: <0.001.",
    ]


def test_small_samples_say_how_many_runs_would_do():
    text = describe(compare(run_of(result("\x1b[2J", 1, 0)), run_of(result("\x1b[2J", 0, 1))))
    assert "could show nothing" in text
    assert "at least --runs 4" in text
    assert "\x1b" not in text
