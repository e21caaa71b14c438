"""The outcome rules, as tables and as properties."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sparring.checks.findings import criterion_finding, handoff_finding, question_finding
from sparring.domain.finding import Verdict
from sparring.domain.outcome import exit_code, simulation_outcome, trial_outcome
from sparring.domain.results import Totals
from sparring.domain.simulation import Criterion, Question, Simulation
from tests.support.loopback import one_by_one, verdict
from tests.support.workspace import mentions


@pytest.mark.parametrize(
    ("counts", "rate", "keys", "outcome"),
    [
        ({"passed": 9, "failed": 1}, 0.9, {}, "passed"),
        ({"passed": 7, "failed": 3}, 0.7, {}, "passed"),
        ({"passed": 8, "failed": 2}, 0.9, {}, "failed"),
        ({"passed": 8, "failed": 2, "error": 5}, 0.9, {}, "failed"),
        ({"passed": 9, "error": 1}, 0.5, {}, "error"),
        ({"passed": 1, "failed": 1}, 0.9, {"unplayed": 8}, "inconclusive"),
        ({"passed": 1, "failed": 2}, 0.9, {"unplayed": 7}, "failed"),
        ({"passed": 9, "inconclusive": 1}, 1, {"unwatched": True}, "inconclusive"),
        ({"passed": 5, "inconclusive": 5}, 1, {}, "passed"),
        ({"passed": 4, "inconclusive": 5}, 1, {}, "inconclusive"),
        ({"passed": 3, "failed": 1}, 0.9, {"decided": "passed"}, "passed"),
        ({"passed": 30, "error": 1}, 0.9, {"decided": "passed"}, "error"),
        ({}, 1, {}, "inconclusive"),
    ],
)
def test_a_simulations_outcome(counts, rate, keys, outcome):
    assert simulation_outcome(Totals.of(counts), rate, **keys) == outcome


verdicts = st.builds(
    Verdict,
    answer=st.sampled_from(["yes", "no", "could not tell", "did not come up"]),
    why=st.just("why"),
    on_evidence=st.booleans(),
    negative=st.booleans(),
)
checks = st.lists(
    st.tuples(st.sampled_from(["yes", "no", "criterion", "expected", "forbidden", None]), verdicts),
    max_size=5,
)


def outcome_of(checks, cut_short=False, error=None):
    def finding(kind, verdict):
        if kind in ("yes", "no"):
            return question_finding(Question(ask="q", answer=kind), "judge", verdict, cut_short)
        if kind == "criterion":
            return criterion_finding(Criterion(text="c"), verdict, cut_short, False)
        return handoff_finding(Simulation(handoff=kind), "judge", verdict, cut_short)

    return trial_outcome([finding(*check) for check in checks], error, cut_short)


@given(checks, st.data())
def test_losing_evidence_never_gives_a_pass(checks, data):
    assert outcome_of(checks, cut_short=True) != "passed"
    assert outcome_of(checks, error="down") != "passed"
    if checks:
        at = data.draw(st.integers(0, len(checks) - 1))
        problem = data.draw(
            st.sampled_from(["unwatched", "false evidence", "broken question", "outage"])
        )
        lost = replace(checks[at][1], answer="could not tell", problem=problem, on_evidence=False)
        assert outcome_of([*checks[:at], (checks[at][0], lost), *checks[at + 1 :]]) != "passed"


@given(checks)
def test_a_cut_never_makes_a_failure_and_a_pass_rests_on_something(checks):
    if outcome_of(checks, cut_short=True) == "failed":
        assert outcome_of(checks) == "failed"
    if outcome_of(checks) == "passed":
        assert any(kind and verdict.answer != "could not tell" for kind, verdict in checks)


def test_no_average_decides(workspace):
    for n in range(10):
        workspace.simulation(
            f"s{n}", says=str(n), runs=10, pass_rate=0.8, questions=[mentions("7", "no")]
        )
    ran = workspace.cli()
    assert ran.code == 1
    assert "Failed: s7\n" in ran.out


def test_each_trial_is_a_real_conversation(workspace, server):
    server.app = one_by_one("good", "bad", "good", "bad")
    workspace.simulation("a", says="hi", runs=4, questions=[mentions("good"), mentions("x", "no")])
    result = workspace.run().simulations[0]
    assert (result.pass_rate, result.pass_hat_k[2]) == (0.5, pytest.approx(1 / 6))
    assert [question.pass_rate for question in result.questions] == [0.5, 1]
    assert [(cause.outcome, cause.count) for cause in result.causes] == [("failed", 2)]


def test_questions_that_did_not_come_up_gate_only_when_nothing_settled(workspace, server):
    server.models["judge"] = one_by_one({"q1": verdict("did not come up")})
    workspace.simulation("moot", says="hi", questions=[{"ask": "x", "answer": "no"}])
    assert exit_code(workspace.run()) == 3
    workspace.simulation("good", says="hi", questions=[mentions("hi")])
    assert exit_code(workspace.run()) == 0
    server.models["judge"] = one_by_one({"q1": verdict("could not tell")})
    assert exit_code(workspace.run()) == 3


def test_strict_refuses_any_could_not_tell(workspace, server):
    server.models["judge"] = one_by_one({"q1": verdict("could not tell")})
    workspace.simulation("a", says="hi", questions=[{"ask": "x", "answer": "no"}, mentions("hi")])
    assert [exit_code(workspace.run(strict=strict)) for strict in (False, True)] == [0, 3]


def test_quarantine_is_played_and_shown_but_never_gates(workspace):
    workspace.simulation("flaky", says="hi", quarantine="ticket 12", questions=[mentions("bye")])
    workspace.simulation("good", says="hi", questions=[mentions("hi")])
    ran = workspace.cli()
    assert ran.code == 0
    assert "ticket 12" in ran.out and "FAILED  flaky" in ran.out


def test_sequential_stops_once_the_verdict_is_clear(workspace, server):
    workspace.simulation("bad", says="a", runs=100, pass_rate=0.9, questions=[mentions("zzz")])
    workspace.simulation("good", says="a", runs=100, pass_rate=0.9, questions=[mentions("a")])
    bad, good = workspace.run(sequential=True, concurrency=1).simulations
    assert (bad.outcome, bad.totals.trials, bad.unplayed) == ("failed", 3, 0)
    assert (good.outcome, good.totals.trials, good.unplayed) == ("passed", 32, 0)


def test_a_baseline_fails_only_what_got_worse(workspace, server):
    workspace.simulation("known", says="a", questions=[mentions("zzz")])
    workspace.simulation("fine", says="a", questions=[mentions("said")])
    assert workspace.cli("--json", "before.json").code == 1
    assert workspace.cli("--baseline", "last").code == 0
    server.app = lambda heard: "Something else."
    assert workspace.cli("--baseline", "before.json").code == 1
    server.app = lambda heard: {"reply": None}
    assert workspace.cli("--baseline", "before.json").code == 3


class TestMoney:
    @pytest.fixture(autouse=True)
    def judged(self, workspace):
        workspace.simulation("a", says="hi", questions=[{"ask": "x", "answer": "no"}])

    def test_the_cap_stops_the_run_and_keeps_its_trials(self, workspace, server):
        price = {"input": 10, "output": 0}  # a cent for each call
        workspace.configure(models={"judge": {"name": "openai:judge", "price": price}})
        run = workspace.run(runs=500, max_cost=0.05, concurrency=50)
        assert (len(server.heard["judge"]), run.totals.passed, run.totals.error) == (5, 5, 0)
        assert (run.outcome, exit_code(run), run.usage.cost_usd) == (
            "inconclusive",
            3,
            pytest.approx(0.05),
        )
        assert "cost cap" in run.error
        assert workspace.run(resume="last", max_cost=100).totals.passed == 500

    def test_a_listed_price_is_used_and_counted_by_role(self, workspace, server):
        server.models["gpt-4o"] = server.models["judge"]
        workspace.configure(models={"judge": "openai:gpt-4o"})
        usage = workspace.run(runs=2).usage
        assert (usage.requests, usage.input_tokens, usage.output_tokens) == (2, 2000, 200)
        assert usage.roles["judge"].cost_usd == pytest.approx(0.007)

    def test_an_unknown_price_is_said_aloud_and_refuses_a_cap(self, workspace, server):
        refused = workspace.cli("--max-cost", "1")
        assert (refused.code, server.heard) == (2, {})
        run = workspace.run()
        assert run.usage.cost_usd is None
        assert "price of openai:judge is unknown" in run.notes[0]
