"""History: durable, shared between processes, and never overwritten."""

import asyncio
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import sparring
from sparring import SetupError
from sparring.history.migrations import MIGRATIONS
from sparring.history.store import History
from tests.support.workspace import SPARRING, eventually, mentions

SAMPLES = Path(__file__).with_name("histories")
unix_only = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals and limits")


@pytest.fixture
def stalled(workspace, server):
    """A run in another process that has finished three trials of ten, and waits on the fourth."""

    async def three_then_stall(heard):
        await asyncio.sleep(60 * (len(server.heard["app"]) == 4))
        return "hi"

    server.app = three_then_stall
    workspace.simulation("a", says="hi", runs=10, questions=[mentions("hi")])
    with workspace.start("--concurrency", "1", "--json", "out.json") as process:
        eventually(lambda: len(server.heard["app"]) == 4)
        yield process
        process.kill()


def latest(workspace):
    with History(workspace.root) as history:
        return history.run("last")


@unix_only
@pytest.mark.parametrize(
    ("how", "code", "status"),
    [("SIGINT", 130, "cancelled"), ("SIGTERM", 130, "cancelled"), ("cancel", 130, "cancelled"), ("SIGKILL", -9, "failed")],
)  # fmt: skip
def test_a_stopped_run_has_the_right_status_and_resumes(
    workspace, server, stalled, how, code, status
):
    assert latest(workspace).status == "running"
    with pytest.raises(SetupError, match="still running"):
        workspace.run(resume="last")
    if how == "cancel":
        assert workspace.cli("cancel", "last").code == 0
    else:
        stalled.send_signal(getattr(signal, how))
    assert stalled.wait() == code
    assert (workspace.root / "out.json").exists() == (code == 130)
    [row] = workspace.json("history", "--status", status)
    assert row["totals"]["trials"] == 3 and row["outcome"] != "passed"
    run = workspace.run(resume=row["id"])
    assert (run.id, run.status, run.outcome) == (row["id"], "completed", "passed")
    assert [trial.index for trial in run.simulations[0].trials] == list(range(10))
    assert len(server.heard["app"]) == 4 + 7


def test_a_trial_is_stored_before_the_next_begins(workspace, server):
    server.app = lambda heard: str(latest(workspace).totals.trials)
    workspace.simulation("a", says="hi", runs=30, questions=[mentions("hi", "no")])
    trials = workspace.run(concurrency=1).simulations[0].trials
    assert [int(trial.transcript[-1].text) for trial in trials] == list(range(30))


def test_a_run_waits_while_another_process_holds_the_history(workspace, server):
    async def lock_for_a_while(heard):
        if len(server.heard["app"]) == 1:
            other = sqlite3.connect(workspace.root / ".sparring/history.db")
            other.execute("BEGIN IMMEDIATE")
            asyncio.get_running_loop().call_later(0.2, other.close)
        return "hi"

    server.app = lock_for_a_while
    workspace.simulation("a", says="hi", runs=3, questions=[mentions("hi")])
    assert workspace.run(concurrency=1).totals.passed == latest(workspace).totals.passed == 3


def test_resume_refuses_changed_files(workspace, stalled):
    workspace.cli("cancel", "last")
    workspace.configure({"timeout": 5})
    with pytest.raises(SetupError, match="configuration has changed"):
        workspace.run(resume="last")
    workspace.configure()
    workspace.simulation("a", says="hello", runs=10, questions=[mentions("hi")])
    with pytest.raises(SetupError, match=r"simulations/a\.yaml has changed"):
        workspace.run(resume="last")


def test_prune_keeps_the_newest_and_the_running(workspace, stalled):
    ids = [workspace.run(runs=1).id for _ in range(3)]
    assert workspace.cli("prune").code == 2
    assert "Deleted 0" in workspace.cli("prune", "--older-than", "1").out
    assert "Deleted 2" in workspace.cli("prune", "--keep", "1").out
    rows = workspace.json("history")
    assert (rows[0]["id"], [row["status"] for row in rows]) == (ids[2], ["completed", "running"])


def test_several_runs_write_at_once(workspace):
    workspace.simulation("a", says="hi", runs=100, questions=[mentions("hi")])
    processes = [workspace.start() for _ in range(4)]
    assert [process.communicate()[1] for process in processes] == [""] * 4
    with History(workspace.root) as history:
        assert [len(list(history.trials(run.id, "a"))) for run in history.headers()] == [100] * 4


def test_an_unknown_id_names_the_nearest(workspace):
    assert "no runs yet" in workspace.cli("show", "last").err
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    run = workspace.run()
    ran = workspace.cli("show", run.id[:-1] + "z")
    assert ran.code == 2 and run.id in ran.err
    with pytest.raises(SetupError, match="no single run"):
        workspace.run(resume="")
    assert workspace.json("show", run.id[-6:])["id"] == run.id


@pytest.mark.parametrize("harm", ["garbage", "cut", "newer", "foreign"])
def test_a_damaged_or_newer_file_is_left_as_it_is(workspace, server, harm):
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    workspace.run()
    path = workspace.root / ".sparring/history.db"
    if harm in ("garbage", "cut"):
        path.write_bytes(b"not a database" * 99 if harm == "garbage" else path.read_bytes()[:5000])
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(
                f"PRAGMA {'user_version' if harm == 'newer' else 'application_id'} = 99"
            )
    before = path.read_bytes()
    ran = workspace.cli()
    assert ran.code == 2 and "move it aside" in ran.err
    assert (path.read_bytes(), len(server.heard["app"])) == (before, 1)


@unix_only
def test_a_full_disk_ends_the_run_and_leaves_history_readable(workspace, server):
    server.app = lambda heard: "hi " * 5000
    workspace.simulation("a", says="hi", runs=200, questions=[mentions("hi")])
    limited = ["sh", "-c", 'ulimit -f 2000; exec "$@"', "sh", *SPARRING]
    ran = workspace.cli(command=limited)
    assert ran.code == 3 and "disk has room" in ran.text
    with History(workspace.root) as history:
        run = history.run("last")
        assert run.status == "failed"
        assert 0 < len(list(history.trials(run.id, "a"))) == run.totals.trials < 200


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_stored_sample_of_each_version_opens_whole(workspace, version):
    workspace.write(".sparring/history.db", (SAMPLES / f"version-{version}.db").read_bytes())
    run = workspace.json("show", "last")
    [result] = run["simulations"]
    assert (run["outcome"], result["name"], result["pass_rate"]) == ("failed", "refund", 0.5)
    trial = result["trials"][1]
    assert trial["events"][0]["args"] == {"amount": 89}
    assert trial["findings"][0]["quote"] == 'issueRefund({"amount": 89})'
    assert (
        workspace.run(sparring.Simulation(says="hi", questions=[mentions("hi")])).outcome
        == "passed"
    )
    assert len(workspace.json("history")) == 2
