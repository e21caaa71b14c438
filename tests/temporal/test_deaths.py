"""A worker, the run and the server, each killed in mid-run."""

import asyncio
import json
import threading

import pytest

from tests.support.loopback import Loopback
from tests.support.workspace import eventually, mentions
from tests.temporal.fleet import DevServer, Fleet, Project

ON_TEMPORAL = ("run", "--engine", "temporal", "--json", "run.json")


class HeldApp:
    """Answers its first requests at once, and holds the others until it is released."""

    def __init__(self, server, answers_first):
        self.held, self._released, self._free = [], threading.Event(), answers_first
        server.app = self._answer

    def release(self):
        self._released.set()

    async def _answer(self, heard):
        self._free -= 1
        if self._free < 0:
            self.held.append(heard)
            try:
                while not self._released.is_set():
                    await asyncio.sleep(0.01)
            finally:
                self.held.remove(heard)
        return "hi"


def finished(project, running):
    out, err = running.communicate()
    assert "Traceback" not in err, err
    return json.loads((project.root / "run.json").read_text()), out + err


def trials_of(run):
    return run["simulations"][0]["trials"]


@pytest.fixture(scope="module", autouse=True)
def killed_run(dev_server, tmp_path_factory):
    """For the last test. It comes first, so that its worker's wait passes during the others."""
    with Loopback() as server, Fleet(dev_server.address, tmp_path_factory.mktemp("w")) as fleet:
        project = Project(tmp_path_factory.mktemp("killed"), server, fleet)
        app = HeldApp(server, answers_first=5)
        project.configure({"timeout": 3600})
        project.simulation("one", says="hi", runs=10, questions=[mentions("hi")])
        fleet.hire(project.root)
        with project.start(*ON_TEMPORAL, "--concurrency", 2) as running:
            eventually(lambda: len(app.held) == 2)
            running.kill()
        yield project, app, running


def test_a_killed_workers_trials_are_replayed_and_counted_once(project, server):
    app = HeldApp(server, answers_first=4)
    judged = {"ask": "was it rude", "answer": "no"}
    project.simulation("one", says="hi", runs=12, questions=[mentions("hi"), judged])
    victim, _ = project.fleet.hire(project.root, 2, "--concurrency", 2)
    with project.start(*ON_TEMPORAL, "--max-cost", 5) as running:
        eventually(lambda: len(app.held) == 4)
        victim.kill()
        app.release()
        run, said = finished(project, running)
    assert (running.returncode, run["totals"]["passed"]) == (0, 12)
    assert [trial["index"] for trial in trials_of(run)] == list(range(12))
    assert sorted(trial["replays"] for trial in trials_of(run)) == [0] * 10 + [1] * 2
    assert len({heard.body["thread"] for heard in server.heard["app"]}) == 14
    assert "was silent for 10 s, with 2 trials in play" in said
    assert "Replayed 2 trials" in said


def test_a_trial_is_replayed_twice_and_then_is_an_error(project, server):
    app = HeldApp(server, answers_first=0)
    project.simulation("one", says="hi", questions=[mentions("hi")])
    workers = {worker.root.name: worker for worker in project.fleet.hire(project.root, 3)}
    with project.start(*ON_TEMPORAL) as running:
        while workers:
            name = eventually(lambda: workers.keys() & project.callers()).pop()
            workers[name].process.terminate()
            assert workers.pop(name).process.wait() == 0
        run, _ = finished(project, running)
    (trial,) = trials_of(run)
    assert (running.returncode, trial["outcome"], trial["replays"]) == (3, "error", 2)
    assert "died each of the 3 times" in trial["error"]
    assert len(server.heard["app"]) == 3
    eventually(lambda: not app.held)


def test_a_run_with_no_worker_left_stops_and_keeps_its_trials(project, server):
    app = HeldApp(server, answers_first=3)
    project.configure(temporal={"outage_timeout": 1})
    project.simulation("one", says="hi", runs=6, questions=[mentions("hi")])
    (worker,) = project.fleet.hire(project.root)
    with project.start(*ON_TEMPORAL, "--concurrency", 1) as running:
        eventually(lambda: app.held)
        worker.process.terminate()
        run, said = finished(project, running)
    assert (running.returncode, run["status"], run["totals"]["passed"]) == (3, "failed", 3)
    assert "no worker is left" in said


@pytest.fixture
def with_own_server(dev_server, tmp_path, tmp_path_factory, server):
    with DevServer() as own, Fleet(own.address, tmp_path_factory.mktemp("workers")) as fleet:
        yield Project(tmp_path, server, fleet), own


def test_a_run_outlives_a_server_that_forgets_all_but_not_one_that_stays_away(
    with_own_server, server
):
    project, temporal = with_own_server
    app = HeldApp(server, answers_first=4)
    project.simulation("one", says="hi", runs=12, questions=[mentions("hi")])
    (worker,) = project.fleet.hire(project.root)
    with project.start(*ON_TEMPORAL, "--concurrency", 4) as running:
        eventually(lambda: len(app.held) == 4)
        temporal.kill()
        app.release()  # these four end while there is nobody to tell
        eventually(lambda: "not answering" in worker.said)
        temporal.start()
        run, said = finished(project, running)
    assert (running.returncode, run["totals"]["passed"]) == (0, 12), said
    assert len(server.heard["app"]) == 12

    app = HeldApp(server, answers_first=4)
    with project.start(*ON_TEMPORAL, "--set", "temporal.outage_timeout=1") as running:
        eventually(lambda: len(app.held) == 8)
        temporal.kill()
        run, said = finished(project, running)
    assert (running.returncode, run["status"], run["totals"]["passed"]) == (3, "failed", 4)
    assert "the Temporal server has not answered" in said


def test_workers_stop_when_the_run_is_killed_and_it_can_be_resumed(killed_run):
    project, app, running = killed_run
    assert project.fleet.workers[0].parting(running) == "was silent for 10 s"
    eventually(lambda: not app.held)
    assert len(project.server.heard["app"]) == 7
    app.release()
    run = project.run(resume="last")
    assert (run.totals.passed, len(project.server.heard["app"])) == (10, 7 + 5)
