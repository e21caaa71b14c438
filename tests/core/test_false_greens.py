"""Ways in which a run could look green, or lose something, without having been checked."""

import json
import os
import subprocess

import pytest

import sparring
from sparring.apps.protocols.own_stream import likely_selector
from sparring.cli import grade, regrade, try_message
from sparring.domain.outcome import exit_code
from tests.support.loopback import fails, in_turn, judges, one_by_one, verdict
from tests.support.workspace import mentions

JUDGED = {"ask": "x", "answer": "no"}


def test_a_resumed_run_is_not_its_own_baseline(workspace, server):
    workspace.simulation("a", says="hi", runs=12, questions=[mentions("said"), JUDGED])
    workspace.run()
    server.app, server.models["judge"] = in_turn("Other words."), fails(401)
    workspace.run(baseline="last", concurrency=1)
    server.models["judge"] = judges()
    with pytest.raises(sparring.SetupError, match="being resumed"):
        workspace.run(resume="last", baseline="last")
    assert exit_code(workspace.run(resume="last")) == 1


def test_an_early_failure_fails_against_a_baseline(workspace, server):
    workspace.simulation("a", says="hi", runs=40, questions=[mentions("said")])
    workspace.run()
    server.app = one_by_one("I said it", "No.")
    assert exit_code(workspace.run(baseline="last", sequential=True, concurrency=1)) == 1


class TestRegrade:
    def test_it_reads_secrets_as_they_were_said_or_cannot_tell(
        self, workspace, server, monkeypatch
    ):
        monkeypatch.setenv("TOKEN", "tok-MARKER123")
        workspace.configure({"headers": {"X": "${TOKEN}"}})
        server.app = in_turn("It is tok-MARKER123.")
        workspace.trial(
            who="after tok-MARKER123", says="hi", questions=[mentions("tok-MARKER123", "no")]
        )
        first = workspace.json("history")[0]["id"]
        assert workspace.json("regrade", first)["outcome"] == "failed"
        assert b"MARKER" not in (workspace.root / ".sparring/history.db").read_bytes()
        monkeypatch.delenv("TOKEN")
        assert workspace.json("regrade", first)["outcome"] == "inconclusive"

    def test_unplayed_trials_stay_unplayed(self, workspace):
        price = {"input": 10, "output": 0}
        workspace.configure(models={"judge": {"name": "openai:judge", "price": price}})
        for name in "ab":
            workspace.simulation(name, says="hi", runs=9, questions=[JUDGED])
        workspace.run(max_cost=0.02, concurrency=1)
        run = workspace.json("regrade", "last")
        assert (run["outcome"], [s["unplayed"] for s in run["simulations"]]) == (
            "inconclusive",
            [7, 9],
        )
        assert workspace.json("show", "last")["simulations"] == run["simulations"]

    def test_a_message_added_since_was_never_sent(self, workspace):
        workspace.trial(says="one", questions=[mentions("two", "no")])
        workspace.simulation("one", says=["one", "two"], questions=[mentions("two", "no")])
        assert workspace.json("regrade", "last")["outcome"] == "inconclusive"

    def test_a_handoff_path_that_nothing_read_cannot_tell(self, workspace):
        workspace.trial(says="hi", questions=[mentions("hi")])
        workspace.configure({"handoff": {"path": "human"}})
        workspace.simulation("one", says="hi", handoff="forbidden")
        assert workspace.json("regrade", "last")["outcome"] == "inconclusive"


def test_compare_plays_a_variant_again_once_it_is_edited(workspace, server):
    server.app = lambda heard: heard.body.get("word", "good")
    workspace.simulation("a", says="hi", runs=10, questions=[mentions("good")])
    for word, overall in (("good", "no clear change"), ("bad", "worse")):
        workspace.configure(variants={"cheap": {"app": {"body": {"word": word}}}})
        assert workspace.json("compare", "default", "cheap")["overall"] == overall
    assert len(server.heard["app"]) == 30


@pytest.mark.parametrize("off", [False, "no", " "])
def test_a_quarantine_or_halt_that_is_off_is_off(workspace, off):
    workspace.simulation(
        "a", says=["no, false", "b"], quarantine=off, halt=off, questions=[mentions(": b", "no")]
    )
    assert exit_code(workspace.run()) == 1


@pytest.mark.parametrize(
    "keys",
    [{"matches": "/refund/i"}, {"tool": "t", "args": {"id": {"matches": "1", "flags": "i"}}}],
)
def test_a_pattern_that_would_silently_never_match_is_refused(workspace, keys):
    with pytest.raises(sparring.SetupError, match="`flags`"):
        workspace.trial(says="refund", questions=[JUDGED | keys])


def test_a_quarantined_simulation_cannot_vouch_for_the_rest(workspace, server):
    server.models["judge"] = one_by_one({"q1": verdict("did not come up")})
    workspace.simulation("moot", says="hi", questions=[JUDGED])
    workspace.simulation("flaky", says="hi", quarantine="known", questions=[mentions("zzz")])
    assert (exit_code(workspace.run()), exit_code(workspace.run("flaky"))) == (3, 0)


def test_init_does_not_take_a_status_event_for_the_reply():
    events = [{"type": "status", "text": "thinking it over"}] * 2 + [
        {"type": "reply", "text": "Hi."}
    ]
    assert likely_selector(events)["where"] == {"type": "reply"}


@pytest.mark.parametrize(
    "flags",
    [["--json", "simulations/a.yaml"], ["--json", "sparring.yaml"], ["--json", "--all"], ["--json", "r", "--html", "r"]],
)  # fmt: skip
def test_a_report_overwrites_no_file_of_the_project(workspace, server, flags):
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    assert (workspace.cli(*flags).code, server.heard) == (2, {})


@pytest.mark.parametrize(
    "words", [["try", " "], ["regrade", "absent"], ["grade", "absent.jsonl", "--simulation", "a"]]
)
def test_an_earlier_report_does_not_outlive_a_refusal(workspace, monkeypatch, words):
    earlier = workspace.write("r.json", {"outcome": "passed"})
    monkeypatch.chdir(workspace.root)
    command = {"try": try_message, "regrade": regrade, "grade": grade}[words[0]].command
    with pytest.raises(sparring.SetupError):
        command.main([*words[1:], "--json", "r.json"], standalone_mode=False)
    assert not earlier.exists()


def test_a_reader_that_leaves_changes_no_exit_code_and_loses_no_report(workspace):
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    reading, writing = os.pipe()
    os.close(reading)
    with workspace.start(
        "--json", "-", "--junit", "j.xml", stdout=writing, stderr=subprocess.DEVNULL
    ) as process:
        os.close(writing)
    assert process.returncode == 0 and (workspace.root / "j.xml").exists()


@pytest.mark.parametrize("body", ["time.sleep(600)", "await asyncio.to_thread(time.sleep, 600)"])
def test_an_async_app_that_blocks_times_out_and_the_command_ends(workspace, body):
    workspace.write(
        "stuck.py",
        f"import asyncio, time\nasync def reply(messages):\n    print('noise')\n    {body}\n",
    )
    workspace.configure({"python": "stuck:reply", "timeout": 0.2})
    workspace.simulation("a", says="hi", questions=[mentions("x", "no")])
    ran = workspace.cli("--json", "-")
    assert (ran.code, json.loads(ran.out)["outcome"]) == (3, "error")
