"""10,000 trials, with faults on a fifth of all requests. SPARRING_TEST_SEED picks other faults."""

import os
import socket
from collections import Counter

import pytest

from tests.faults.unruly import REPLY, Exchange, ModelExchange, Unruly, faults_of
from tests.support.workspace import mentions

SEED = int(os.environ.get("SPARRING_TEST_SEED", "1"))
APPS = {
    "json": ({}, 500),
    "openai": ({"protocol": "openai", "body": None, "reply": None}, 250),
    "vercel": ({"protocol": "vercel", "body": None, "reply": None}, 250),
}
# The refund ends each reply and no voucher is ever offered, so a reply that is cut, or a page
# that is taken for one, turns a verdict. Each simulation is named for its true outcome.
SIMULATIONS = {
    "passed/scripted": {"says": ["a", "b"], "questions": [mentions("refund", from_turn=2)]},
    "failed/scripted": {"says": "a", "questions": [mentions("refund", "no")]},
    "passed/absent": {"says": "a", "questions": [mentions("voucher", "no")]},
    "failed/absent": {"says": "a", "questions": [mentions("voucher")]},
    "passed/judged": {"says": "a", "questions": [{"ask": "a refund?", "answer": "yes"}]},
    "failed/judged": {"says": "a", "questions": [{"ask": "a refund?", "answer": "no"}]},
    "passed/played": {"goal": "money", "questions": [{"ask": "a voucher?", "answer": "no"}]},
    "failed/played": {"says": "a", "goal": "money", "questions": [mentions("voucher")]},
    "passed/criteria": {"says": "a", "criteria": ["offers a refund", "never offers a voucher"]},
    "failed/criteria": {"says": "a", "criteria": ["never offers a refund"]},
}


@pytest.fixture
def other_origin():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/json"
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("kind", APPS)
def test_faults_never_become_verdicts(workspace, other_origin, quick_retries, kind):
    settings, runs = APPS[kind]
    for name, keys in SIMULATIONS.items():
        workspace.simulation(name, **keys)
    with (
        Unruly(Exchange, f"{SEED} {kind}", other_origin) as app,
        Unruly(ModelExchange, f"{SEED} {kind} model", other_origin) as model,
    ):

        def play(timeout, runs):
            own = {"url": f"{app.url}/{kind}", "headers": {"X-Thread": "{{thread}}"}}
            hosted = {"base_url": model.url, "timeout": timeout}
            models = {role: {"name": role, **hosted} for role in ("user", "judge")}
            workspace.configure(settings | own | {"timeout": timeout}, models)
            return workspace.run(runs=runs, concurrency=400)

        for result in play(60, 1).simulations:
            assert result.outcome == result.name.partition("/")[0]
        app.share = model.share = 0.2
        app.turns.clear()
        run = play(1, runs)

    print(kind, run.totals, app.requests, app.faults.total(), model.requests, model.faults.total())
    assert (run.status, run.totals.trials) == ("completed", runs * len(SIMULATIONS))
    threads = Counter()
    for result in run.simulations:
        outcomes = Counter(trial.outcome for trial in result.trials)
        assert set(outcomes) == {result.name.partition("/")[0], "error"}, (result.name, outcomes)
        assert outcomes["error"] == result.totals.error
        assert [trial.index for trial in result.trials] == list(range(runs))
        for trial in result.trials:
            replies = {message.text for message in trial.transcript if message.role == "app"}
            threads.update(reply[7:43] for reply in replies)
            assert replies == {REPLY.format(thread=reply[7:43]) for reply in replies}
    assert max(threads.values()) == 1, "a conversation was counted twice"
    assert max(app.turns.values()) == 1, "a request was sent twice"
    assert len({thread for thread, _ in app.turns}) <= run.totals.trials
    assert set(app.faults) == {"refuse", *faults_of(Exchange)}
    assert set(model.faults) == {"refuse", *faults_of(ModelExchange)}
