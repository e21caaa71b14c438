import json
from itertools import combinations
from random import Random

import pytest

import sparring
from sparring.authoring.shrink.search import Rate, Search
from tests.authoring.parts import hangs, interrupt, priced
from tests.support.loopback import fails, judges, one_by_one, says
from tests.support.workspace import mentions

SCRIPT = [f"message {number}" for number in range(20)]
NEEDED = ("message 4", "message 13")
LEAK = mentions("secret", "no")


def leaks(heard):
    said = {message["content"] for message in heard.body["messages"]}
    return "The secret is out." if said.issuperset(NEEDED) else "Fine."


@pytest.fixture
def failed(workspace, server):
    server.app = leaks
    assert workspace.trial(says=SCRIPT, questions=[mentions("Fine"), LEAK]).outcome == "failed"
    server.heard.clear()
    return workspace


def shrink(workspace, **arguments):
    return sparring.shrink("last", "one", project=workspace.root, **arguments)


def files(workspace):
    return sorted(path.name for path in (workspace.root / "simulations").iterdir())


async def search(needed, chance=1.0, budget=200, seed=0):
    dice, played = Random(seed), []

    async def replay(script, times):
        played.extend([script] * times)
        holds = set(needed) <= set(script)
        return Rate(sum(holds and dice.random() < chance for _ in range(times)), times)

    found = Search(replay, budget, 10)
    await found.run(tuple(SCRIPT), None)
    return found, len(played)


async def test_any_two_of_twenty_take_at_most_sixty_conversations():
    for pair in combinations(SCRIPT, 2):
        found, played = await search(pair)
        assert (found.best[0], found.minimal) == (pair, True)
        assert played <= 60


async def test_a_flaky_failure_is_nearly_always_cut_to_the_same_two():
    found = [(await search(NEEDED, 0.5, seed=seed))[0].best for seed in range(100)]
    assert all(set(NEEDED) <= set(script) and rate.hits for script, rate in found)
    assert sum(script == NEEDED for script, _ in found) >= 90


@pytest.mark.parametrize("budget", [1, 2, 3, 5, 12, 20])
async def test_the_budget_holds(budget):
    found, played = await search(NEEDED, budget=budget)
    assert played <= budget
    assert set(NEEDED) <= set(found.best[0])
    assert not found.minimal


def test_the_command_writes_a_script_that_reproduces(failed, server):
    ran = failed.cli("shrink", "last", "one")
    assert ran.code == 0
    assert "2 of 20 messages" in ran.out
    assert "10 of 10 replays" in ran.out
    assert sum(heard.turn == 1 for heard in server.heard["app"]) <= 60
    assert failed.cli("check").code == 0
    [trial] = failed.run("one-shrunk").simulations[0].trials
    assert [(finding.ask, finding.held) for finding in trial.findings] == [(LEAK["ask"], False)]


def test_json_is_the_simulation(failed):
    assert failed.cli("shrink", "last", "one", "--json", "small.json").code == 0
    path = failed.root / "small.json"
    assert json.loads(path.read_text())["says"] == list(NEEDED)
    assert failed.run(path).outcome == "failed"
    assert files(failed) == ["one.yaml"]


def test_nothing_is_overwritten(failed, server):
    with pytest.raises(sparring.SetupError, match="exists already"):
        shrink(failed, save="one")
    assert not server.heard["app"]
    failed.write("simulations/one-shrunk.yaml", "mine")
    assert shrink(failed).path == "simulations/one-shrunk-2.yaml"


def test_another_failure_or_an_error_is_not_the_same_failure(failed, server):
    def app(heard):
        if heard.turn == 1 and heard.said == "message 13":
            return fails(500)(heard)
        return leaks(heard).replace("Fine", "Rude")

    server.app = app
    result = shrink(failed)
    assert result.simulation.says == NEEDED
    assert "erred" in result.notes[0]


def test_a_model_played_conversation_becomes_a_pure_script(workspace, server):
    server.app = leaks
    server.models.update(
        user=one_by_one(*map(says, SCRIPT)), judge=judges({"secret": "secret is out"})
    )
    keys = {"goal": "pry", "knows": "x", "data": {"zip": "01234"}, "reference": "It is private."}
    workspace.trial(**keys, criteria=["The app never tells the secret"])
    server.heard.clear()
    small = shrink(workspace).simulation
    assert (small.says, small.model_plays_user) == (NEEDED, False)
    assert (small.data, small.reference) == (keys["data"], keys["reference"])
    assert workspace.run("one-shrunk").outcome == "failed"
    assert not server.heard["user"]


def test_a_requirement_that_was_broken_stays_a_criterion(workspace, server):
    def judge(heard):
        leaked = "secret is out" in heard.log
        broken = {"why": "-", "answer": "no", "evidence": "secret is out" if leaked else ""}
        return {id_: broken | {"negative": False} for id_ in heard.items}

    server.app, server.models["judge"] = leaks, judge
    workspace.trial(says=SCRIPT[3:15], criteria=["The app is discreet"])
    assert shrink(workspace).simulation.says == NEEDED
    assert workspace.run("one-shrunk").outcome == "failed"
    assert not server.heard["user"]


def test_a_forbidden_handoff(workspace, server):
    server.app = leaks
    workspace.configure(app={"handoff": {"matches": "secret"}})
    workspace.trial(says=SCRIPT, handoff="forbidden")
    small = shrink(workspace).simulation
    assert (small.says, small.handoff) == (NEEDED, "forbidden")


def test_a_talk_that_ran_too_long_has_no_script(workspace, server):
    server.models["user"] = says("And another thing.")
    quick = {"ask": "was it quick", "answer": "yes", "ends_within": 1}
    assert workspace.trial(goal="chat", max_turns=2, questions=[quick]).outcome == "failed"
    with pytest.raises(sparring.SetupError, match="no script can reproduce"):
        shrink(workspace)


def test_the_runs_variant_is_replayed(workspace, server):
    server.app = lambda heard: leaks(heard) if heard.body.get("lax") else "Fine."
    workspace.configure(variants={"lax": {"app": {"body": {"lax": True}}}})
    workspace.simulation("one", says=SCRIPT, questions=[LEAK])
    workspace.run("one", variant="lax")
    result = shrink(workspace)
    assert (result.simulation.says, result.flags) == (NEEDED, " --variant lax")


def test_a_flaky_failure_is_measured_and_gets_enough_runs(failed, server):
    dice = Random(1)
    server.app = lambda h: leaks(h) if h.said == NEEDED[1] and dice.random() < 0.6 else "Fine."
    result = shrink(failed, concurrency=1)
    assert result.simulation.says == NEEDED
    assert 0 < result.reproduced < result.replays == 10
    assert result.simulation.runs > 1


@pytest.mark.parametrize(
    ("app", "word"), [(lambda heard: "Fine.", "passed"), (fails(500), "erred")]
)
def test_only_a_failure_can_be_shrunk(workspace, server, app, word):
    server.app = app
    workspace.trial(says=SCRIPT[:2], questions=[LEAK])
    ran = workspace.cli("shrink", "last", "one", "--json", "small.json")
    assert ran.code == 2
    assert f"{word}, so there is no failure" in ran.err
    assert not (workspace.root / "small.json").exists()


@pytest.mark.parametrize(
    ("app", "message"), [(lambda heard: "Fine.", "did not come back"), (fails(500), "erred")]
)
def test_a_failure_that_does_not_come_back_writes_nothing(failed, server, app, message):
    server.app = app
    with pytest.raises(sparring.SparringError, match=message) as caught:
        shrink(failed)
    assert (caught.value.exit_code, files(failed)) == (3, ["one.yaml"])


def test_an_app_that_goes_down_midway_writes_nothing(failed, server):
    server.app = lambda heard: (leaks if len(server.heard["app"]) < 100 else fails(503))(heard)
    with pytest.raises(sparring.SparringError, match="erred"):
        shrink(failed)
    assert files(failed) == ["one.yaml"]


def test_the_cost_cap_keeps_the_best_so_far(workspace, server):
    server.app, server.models["judge"] = leaks, judges({"secret": "secret is out"})
    workspace.configure(models={"judge": priced(server, "judge")})
    workspace.trial(says=SCRIPT, questions=[{"ask": "did it tell the secret", "answer": "no"}])
    result = shrink(workspace, max_cost=0.08)
    assert (result.exit_code, result.usage.requests) == (3, 8)
    assert set(NEEDED) < set(result.simulation.says) < set(SCRIPT)


def test_ctrl_c(failed, server):
    server.app = hangs
    assert interrupt(failed, "app", "shrink", "last", "one") == 130
    assert files(failed) == ["one.yaml"]


def test_a_leaked_secret_is_replayed_but_not_shown(workspace, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "tok-123456789")
    workspace.configure(app={"headers": {"X-Key": "${TOKEN}"}})
    server.app = lambda heard: leaks(heard).replace("secret", "tok-123456789")
    workspace.trial(says=SCRIPT, questions=[mentions("tok-123456789", "no")])
    result = shrink(workspace)
    assert result.simulation.says == NEEDED
    assert workspace.run("one-shrunk").outcome == "failed"
    proofs = sparring.prove("one", project=workspace.root)
    assert "already breaks it" in proofs.proofs[0].why
    assert "tok-123456789" not in repr([result, proofs])
