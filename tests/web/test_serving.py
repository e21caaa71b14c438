import asyncio
import signal

import pytest
from msgspec.structs import replace

from sparring.domain.transcript import Event
from sparring.history.store import History
from sparring.history.writer import RunWriter
from tests.support.loopback import one_by_one, verdict
from tests.support.workspace import eventually, mentions
from tests.web.harness import client_for, ended, last_run, settled


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_runs_end_as_cancelled_when_the_server_stops(workspace, server, stop):
    server.app = one_by_one("fine", lambda heard: asyncio.sleep(600))
    workspace.simulation("slow", says="hi", runs=3, questions=[mentions("fine")])
    with workspace.start("ui", "--port", 0) as process:
        try:
            client = client_for(process.stdout.readline().split()[-1])
            client.post("/runs", data={"only": "slow"})
            client.close()
            eventually(lambda: (run := last_run(workspace)) and run.totals.trials)
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    run = ended(workspace)
    assert (run.status, run.totals.passed) == ("cancelled", 1)


def test_a_port_in_use_is_named(workspace, server):
    ran = workspace.cli("ui", "--port", server.url.rpartition(":")[2])
    assert (ran.code, "try another --port" in ran.err) == (2, True)


def test_each_run_imports_the_app_afresh(client, workspace):
    workspace.configure({"python": "bot:reply"})
    workspace.simulation("one", says="hi", questions=[mentions("corrected")])
    for reply, outcome in (("old", "failed"), ("corrected", "passed")):
        workspace.write(
            "bot.py", f"def reply(messages):\n    print('noise')\n    return {reply!r}\n"
        )
        settled(client, client.post("/runs", data={"only": "one"}))
        assert ended(workspace).outcome == outcome


def test_a_result_of_an_earlier_version_is_marked(client, workspace):
    workspace.simulation("one", says="hi", questions=[mentions("hi")])
    workspace.run("one")
    assert "edited since" not in client.get("/").text
    workspace.simulation("one", says="ho", questions=[mentions("hi")])
    assert "edited since" in client.get("/").text


def test_long_lists_come_a_page_at_a_time(client, workspace):
    for at in range(60):
        workspace.simulation(
            f"s{at:02}", says="hi", runs=1 if at else 30, questions=[mentions("hi")]
        )
    run = workspace.run().id
    for address, first, last in (
        ("/", "s49", "s50"),
        (f"/runs/{run}", "s49", "s50"),
        (f"/runs/{run}/simulation/s00", "Trial 25<", "Trial 26<"),
    ):
        pages = [client.get(address, params={"page": page}).text for page in (1, 2)]
        assert [(first in text, last in text) for text in pages] == [(True, False), (False, True)]


def test_a_fabricated_call_and_a_doubtful_user_are_shown(client, workspace, server):
    trial = workspace.trial(says="hi", questions=[mentions("hi")])
    event = Event(1, "tool", "findOrder", {}, {"ok": True}, True, "fabricated")
    with History(workspace.root) as history:
        run = history.run("last")
        writer = RunWriter(history, run.id, history.planned(run.id))
        writer.reopen()
        writer.write(run, [("one", replace(trial, events=[event], flags=["it left its role"]))])
    assert "simulated user flagged" in client.get(f"/runs/{run.id}").text
    text = client.get(f"/runs/{run.id}/trial/1/one").text
    assert "About the simulated user: it left its role" in text
    assert ">fabricated</span>" in text


def test_a_run_that_strict_refused_is_not_green_in_history(client, workspace, server):
    server.models["judge"] = lambda heard: dict.fromkeys(heard.items, verdict("could not tell"))
    workspace.simulation(
        "one", says="hi", questions=[mentions("hi"), {"ask": "ok", "answer": "no"}]
    )
    assert workspace.run("one", strict=True).outcome == "passed"
    assert "</span> inconclusive</span>" in client.get("/history").text


def test_a_variants_pass_is_not_shown_as_the_apps(client, workspace):
    workspace.configure(variants={"next": {"app": {"timeout": 90}}})
    workspace.simulation("one", says="hi", questions=[mentions("hi")])
    workspace.write("suites/s.yaml", {"simulations": ["*"]})
    pages = ("/", "/simulation/one", "/suites", "/suite/s")
    workspace.run(suite="s")
    assert not any("with variant" in client.get(page).text for page in pages)
    first = workspace.run(suite="s", variant="next", runs=2)
    assert all("with variant next" in client.get(page).text for page in pages)
    assert "(with variant next)" in workspace.cli("list").out

    settled(client, client.post(f"/runs/{first.id}/again"))
    run = ended(workspace)
    assert (run.id != first.id, run.label, run.variant, run.planned) == (True, "suite s", "next", 2)
    workspace.simulation("two", says="hi", questions=[mentions("hi")])
    assert "added to since" in client.get("/suites").text


def test_run_all_says_which_broken_files_it_left_out(client, workspace):
    workspace.simulation("one", says="hi", questions=[mentions("hi")])
    workspace.write("simulations/bad.yaml", "sais: hi\n")
    assert "Left out 1 broken file" in settled(client, client.post("/runs", data={"all": 1})).text


NEVER_LOADS = """
import asyncio
from sparring.llm.local.provider import LocalProvider
LocalProvider.load = lambda self: asyncio.sleep(600)
def reply(messages): return "hi"
"""


def test_runs_take_turns_at_the_embedded_model(client, workspace):
    workspace.configure({"python": "bot:reply"}, {"judge": "local:some/model"})
    workspace.write("bot.py", NEVER_LOADS)

    def start(name, question):
        workspace.simulation(name, says="hi", questions=[question])
        return client.post("/runs", data={"only": name})

    def comes_to(job, words):
        return eventually(lambda: words in client.get(job.url).text)

    first = start("first", {"ask": "was it kind", "answer": "yes"})
    assert comes_to(first, "Loading the embedded model")
    second = start("second", {"ask": "was it rude", "answer": "no"})
    assert comes_to(second, "Waiting for the embedded model")
    settled(client, start("plain", mentions("hi")))
    assert ended(workspace).outcome == "passed"
    assert "Waiting for the embedded model" in client.get("/history").text
    client.post(f"{first.url}/cancel", follow_redirects=False)
    assert comes_to(second, "Loading the embedded model")
    assert "it was cancelled" in client.get("/history").text
    client.get(first.url)
    assert "it was cancelled" not in client.get("/history").text
