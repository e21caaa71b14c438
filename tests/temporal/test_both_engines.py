"""What a run does is the same on one machine and on many."""

import asyncio
import itertools
import json
import time
from dataclasses import dataclass

import pytest
from aiohttp import web

from sparring.domain.errors import SetupError
from sparring.domain.simulation import Question, Simulation
from tests.support.loopback import completion, fails, in_turn, judges, one_by_one, says
from tests.support.workspace import eventually, mentions
from tests.temporal.fleet import WORKERS_SECRETS, Fleet, Project

POLITE = {"ask": "was it polite", "answer": "yes"}


@dataclass
class Engine:
    name: str
    project: Project

    def run(self, *names, **arguments):
        self.project.fleet.copy(self.project.root)
        return self.project.run(*names, engine=self.name, **arguments)

    def start(self, *arguments):
        self.project.fleet.copy(self.project.root)
        return self.project.start("run", "--engine", self.name, *arguments)


@pytest.fixture(params=["local", "temporal"])
def engine(request, tmp_path, server, monkeypatch):
    if request.param == "temporal":
        return Engine("temporal", request.getfixturevalue("staffed"))
    for name, value in (WORKERS_SECRETS | {"WORKER": "here"}).items():
        monkeypatch.setenv(name, value)
    return Engine("local", Project(tmp_path, server, Fleet("127.0.0.1:1", tmp_path)))


def test_outcomes_history_and_usage(engine, server):
    def app(heard):
        return web.Response(status=500) if heard.said == "crash" else f"Please, {heard.said}"

    server.app, server.models["judge"] = app, judges({"polite": "Please"})
    server.models["user"] = says("café 👟\nbye", done=True)
    project = engine.project
    project.simulation("good", says="hi", goal="chat", runs=3, questions=[POLITE])
    project.simulation("bad", says="hi", runs=2, questions=[mentions("refund")])
    project.simulation("down", says="crash", questions=[mentions("hi")])
    run = engine.run()
    results = {result.name: result for result in run.simulations}
    outcomes = {name: result.outcome for name, result in results.items()}
    assert outcomes == {"good": "passed", "bad": "failed", "down": "error"}
    assert [trial.index for trial in results["good"].trials] == [0, 1, 2]
    assert results["good"].trials[0].transcript[-1].text == "Please, café 👟\nbye"
    assert run.usage.requests == len(server.heard["user"]) + len(server.heard["judge"]) == 6
    assert run.usage.cost_usd == pytest.approx(0.06)
    assert len({heard.body["thread"] for heard in server.heard["app"]}) == 6
    assert (run.status, run.notes) == ("completed", [])


def test_concurrency_holds_for_the_whole_run(engine, server):
    at_once, most = 0, 0

    async def app(heard):
        nonlocal at_once, most
        at_once += 1
        most = max(most, at_once)
        if len(server.heard["app"]) <= 3:
            while most < 3:
                await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        at_once -= 1
        return "hi"

    server.app = app
    engine.project.simulation("one", says="hi", runs=12, questions=[mentions("hi")])
    assert engine.run(concurrency=3).totals.passed == 12
    assert most == 3
    assert engine.project.callers() == ({"here"} if engine.name == "local" else {"w0", "w1"})


def test_the_rate_holds_for_the_whole_run(engine, server):
    arrivals = []
    server.app = lambda heard: arrivals.append(time.monotonic()) or "hi"
    engine.project.configure({"rate": "5/s"})
    engine.project.simulation("one", says=["a", "b"], runs=4, questions=[mentions("hi")])
    started = time.monotonic()  # not the first arrival, which a busy machine may hold up
    assert engine.run().totals.passed == 4
    assert arrivals[-1] - started >= 0.2 * 7  # two limiters would let them through in 0.6 s


def test_the_cost_cap_holds_for_the_whole_run(engine, server):
    engine.project.simulation("one", says="hi", runs=100, questions=[POLITE])
    run = engine.run(max_cost=0.05)
    assert len(server.heard["judge"]) == run.totals.trials == 5
    assert "cost cap" in run.error
    assert run.simulations[0].unplayed == 95


def test_a_cap_without_a_price_is_refused(engine, server):
    unpriced = engine.project.model("judge")
    del unpriced["price"]
    engine.project.configure(models={"judge": unpriced})
    engine.project.simulation("one", says="hi", questions=[POLITE])
    with pytest.raises(SetupError, match="--max-cost cannot be enforced"):
        engine.run(max_cost=1)
    assert not server.heard["app"]


def test_sequential_stops_early(engine):
    engine.project.simulation("one", says="hi", runs=500, pass_rate=0.7, questions=[mentions("hi")])
    result = engine.run(sequential=True).simulations[0]
    assert (result.outcome, result.decided_early) == ("passed", "passed")
    assert result.totals.trials < 100


def test_a_bad_key_stops_the_run(engine, server):
    server.models["judge"] = fails(401, message="wrong key")
    engine.project.simulation("one", says="hi", runs=100, questions=[POLITE])
    run = engine.run()
    assert run.status == "failed"
    assert "wrong key" in run.error
    assert len(server.heard["app"]) < 30


def test_a_variant_a_setting_and_an_unsaved_simulation(engine, server):
    engine.project.configure(variants={"cheap": {"app": {"body": {"model": "small"}}}})
    simulation = Simulation(
        says=("hi",), questions=(Question(ask="hi?", answer="yes", contains=("hi",)),)
    )
    assert engine.run(simulation, variant="cheap", set={"app.body.top": 3}).outcome == "passed"
    assert {"model": "small", "top": 3}.items() <= server.heard["app"][0].body.items()


def test_a_reply_of_ten_megabytes(engine, server):
    reply = "é👟x" * 1_400_000 + " the end"
    body = json.dumps({"reply": reply}, ensure_ascii=False).encode()
    server.app = lambda heard: web.Response(body=body, content_type="application/json")
    engine.project.simulation("one", says="hi", questions=[mentions("the end")])
    trial = engine.run().simulations[0].trials[0]
    assert (trial.outcome, len(server.heard["app"])) == ("passed", 1)
    assert trial.transcript[1].text == reply


def test_a_hosted_assistant_gets_fabricated_tools(engine, server):
    call = {"id": "1", "type": "function", "function": {"name": "findOrder", "arguments": "{}"}}
    server.models["bot"] = one_by_one(
        lambda heard: completion({"content": None, "tool_calls": [call]}, "tool_calls"),
        lambda heard: heard.body["messages"][-1]["content"],
    )
    project = engine.project
    project.write("prompt.txt", "You help.")
    assistant = {"model": project.model("bot"), "prompt_file": "prompt.txt"}
    project.configure({"assistant": assistant | {"tools": [{"name": "findOrder"}]}})
    questions = [mentions("shipped"), {"ask": "looked?", "answer": "yes", "tool": "findOrder"}]
    tools = {"fixed": {"findOrder": {"status": "shipped"}}}
    project.simulation("one", says="where is it", tools=tools, questions=questions)
    assert engine.run().outcome == "passed"


def test_cancel_stops_the_work_and_resume_finishes_it(engine, server):
    numbers, hanging = itertools.count(), set()

    async def app(heard):
        if (number := next(numbers)) >= 5:
            hanging.add(number)
            try:
                await asyncio.Event().wait()
            finally:
                hanging.remove(number)
        return "hi"

    server.app, project = app, engine.project
    project.simulation("one", says="hi", runs=12, questions=[mentions("hi")])
    with engine.start("--concurrency", 4) as running:
        eventually(lambda: len(hanging) == 4)
        project.cli("cancel", "last")
        assert running.wait() == 130
    eventually(lambda: not hanging)
    for worker in project.fleet.workers:
        if worker.root.name in project.callers():
            assert worker.parting(running) == "stopped"  # it was told, and did not have to notice
    server.app = in_turn("hi")
    run = engine.run(resume="last")
    assert [trial.index for trial in run.simulations[0].trials] == list(range(12))
    assert (run.outcome, len(server.heard["app"])) == ("passed", 9 + 7)
