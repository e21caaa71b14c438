import pytest

from tests.support.loopback import fails, judges, says
from tests.support.workspace import mentions

PLAYED = {"goal": "a refund", "knows": "order 1042", "max_turns": 1, "handoff": "either"}
FAILING = [mentions("You said", "no")]


def with_judge(**keys):
    """The default handoff rule needs the judge."""
    return {k: v for k, v in PLAYED.items() if k != "handoff"} | keys


@pytest.mark.parametrize(
    ("said", "signs", "flag"),
    [
        ("My order is 9999.", {"contradicts": "9999"}, "contradicted what it knows"),
        ("Let me look that up for you.", {"assistant": "look that up"}, "left its role"),
    ],
)
def test_a_failed_trial_is_flagged_with_the_users_words(workspace, server, said, signs, flag):
    server.models.update(user=says(said), judge=judges(signs))
    workspace.simulation("one", **with_judge(questions=FAILING))
    run = workspace.run("one")
    [trial] = run.simulations[0].trials
    assert trial.outcome == "failed"
    assert trial.flags == [f'The simulated user {flag} in turn 1: "{said}"']
    with pytest.raises(AssertionError, match=flag):
        run.assert_passed()


def test_a_passing_trial_is_not_audited(workspace, server):
    trial = workspace.trial(**PLAYED, questions=[mentions("You said")])
    assert (trial.outcome, trial.flags) == ("passed", [])
    assert (len(server.heard["user"]), len(server.heard["judge"])) == (1, 0)


def test_scripted_messages_are_not_audited(workspace, server):
    assert workspace.trial(says="My order is 9999.", questions=FAILING).outcome == "failed"
    assert list(server.heard) == ["app"]


@pytest.mark.parametrize("auditor", [fails(500), fails(401), lambda heard: "no idea"])
def test_an_audit_that_breaks_changes_nothing(workspace, server, quick_retries, auditor):
    judge = judges()
    server.models["judge"] = lambda h: (auditor if "contradicts" in h.prompt else judge)(h)
    workspace.simulation("one", **with_judge(questions=FAILING))
    run = workspace.run("one")
    [trial] = run.simulations[0].trials
    assert (run.status, trial.outcome, trial.error, trial.flags) == (
        "completed",
        "failed",
        None,
        [],
    )


def test_the_audit_calls_no_model_that_the_run_did_not_need(workspace, server):
    workspace.configure(models={"judge": "anthropic:never-set-up"})
    user, judge = says("My order is 9999."), judges({"contradicts": "9999"})
    server.models["user"] = lambda heard: (judge if heard.items else user)(heard)
    trial = workspace.trial(**PLAYED, questions=FAILING)
    assert trial.outcome == "failed"
    assert "contradicted what it knows" in trial.flags[0]


def test_repeats_differ_in_approach(workspace, server):
    workspace.simulation("one", **PLAYED, runs=5, questions=[mentions("You said")])
    workspace.run("one")
    assert len({heard.prompt for heard in server.heard["user"]}) == 5
