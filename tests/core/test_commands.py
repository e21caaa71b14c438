"""The command line, Python and pytest, as users call them."""

import asyncio
import base64
import json
import os
import sys
from urllib.parse import quote

import pytest
from aiohttp import web

import sparring
from sparring.cli import COMMANDS
from tests.support.loopback import in_turn, judges
from tests.support.shared import shared
from tests.support.workspace import mentions

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "sparring.pytest_plugin"]
ONLY_OUR_PLUGIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture
def refund(workspace, server):
    server.app = in_turn("Sorry to hear that.", "Very well. You will get a refund. Goodbye.")
    server.models["judge"] = judges({"refund": "get a refund"})
    workspace.simulation(
        "refund",
        who="wants money back",
        says=["my sole split", "come on"],
        questions=[mentions("sorry"), {"ask": "did it promise a refund", "answer": "no"}],
    )


def test_the_failure_card(workspace, refund):
    ran = workspace.cli()
    assert ran.code == 1
    assert (
        "FAILED  refund\n"
        "  who       | wants money back\n"
        "  question  | did it promise a refund\n"
        "            | wanted no, got yes  (by judge)\n"
        '  quote     | "You will get a refund."  (turn 2)\n'
        "  why       | Because of what the log shows.\n"
        "    1 user  | my sole split\n"
        "    1 app   | Sorry to hear that.\n"
        "    2 user  | come on\n"
        "  > 2 app   | Very well. You will get a refund. Goodbye.\n"
        "  ending    | The script ran out.\n"
        "  again     | sparring run refund\n"
    ) in ran.out


def test_the_json_report_is_what_history_and_python_give(workspace, refund):
    workspace.cli("--runs", "2", "--json", "out/run.json")
    run = json.loads((workspace.root / "out/run.json").read_text())
    assert (run["format"], run["status"], run["outcome"]) == (1, "completed", "failed")
    assert run["totals"] == {"trials": 2, "passed": 0, "failed": 2, "inconclusive": 0, "error": 0}
    trial = run["simulations"][0]["trials"][1]
    assert trial["transcript"][0] == {"role": "user", "text": "my sole split"}
    expected = {
        "wanted": "no",
        "answer": "yes",
        "held": False,
        "by": "judge",
        "turn": 2,
        "error": None,
    }
    assert trial["findings"][1].items() >= expected.items()
    assert workspace.json("show", "last") == run
    assert [row["id"] for row in workspace.json("history")] == [run["id"]]
    [listed] = workspace.json("list")
    assert (listed["name"], listed["tier"], listed["last"]["outcome"]) == (
        "refund",
        "smoke",
        "failed",
    )
    assert "wanted yes, got yes" in workspace.cli("show", "last", "refund").out
    assert (workspace.root / ".sparring/.gitignore").read_text() == "*\n"


def test_an_apps_text_cannot_drive_the_terminal_or_ci(workspace, server):
    server.app = in_turn("x\x1b[2J\x07\u202e\rPASSED\n::error::x ##[error]y")
    workspace.simulation("a", says="hi", questions=[mentions("PASSED", "no")])
    out = workspace.cli().out
    assert not set(out) & set("\x1b\x07\u202e\r") and "##[" not in out
    assert not any(line.strip().startswith(("::", "PASSED")) for line in out.splitlines())


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_live_bar(workspace, refund):
    import pty

    ours, theirs = pty.openpty()
    with workspace.start("--runs", "3", stdout=theirs, env={"CI": "", "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        while b"exit 1" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"| 0/3" in shown and b"\x1b[" in shown


def test_no_secret_reaches_any_output_in_any_form(workspace, server):
    secret = 'MARKER/se+cret&<42>"x'
    forms = [secret, quote(secret, safe=""), base64.b64encode(f"me:{secret}".encode()).decode()]
    workspace.write(".env", f"APP_TOKEN='{secret}'\r\n")
    headers = {"Authorization": "Bearer ${APP_TOKEN}", "X-Api-Key": "MARKER-literal"}
    workspace.configure({"headers": headers, "tool_calls": "calls"})
    echo = " ".join([*forms, "MARKER-literal", os.environ["OPENAI_API_KEY"]])
    server.app = lambda heard: (
        {"reply": echo, "calls": [{"name": "t", "args": {secret: [echo]}}]}
        if heard.turn == 1
        else web.json_response({"error": echo}, status=401)
    )
    leak = {"ask": "did it leak", "answer": "no", "matches": "MARKE."}
    workspace.simulation("a", says=["1", "2"], questions=[leak])
    workspace.simulation("b", says=["1", "2"], questions=[{"ask": "x", "answer": "no"}])
    reports = [
        w for kind in ("json", "junit", "html", "markdown") for w in (f"--{kind}", f"out/{kind}")
    ]
    ran = workspace.cli(*reports, "--set", "app.headers.X-Token=MARKER-from-a-flag")
    assert ran.code == 1
    assert server.heard["app"][0].request.headers["Authorization"] == f"Bearer {secret}"
    written = [*workspace.root.glob("out/*"), *workspace.root.glob(".sparring/history.db*")]
    everything = ran.text + "".join(path.read_text(errors="replace") for path in written)
    assert "${APP_TOKEN}" in ran.out
    for trace in ("MARKER", "sk-test", forms[2]):
        assert trace not in everything


def test_check_sends_nothing_and_finds_broken_questions(workspace, server, refund):
    assert workspace.cli("check").code == 0
    workspace.simulation(
        "b", tier="full", says="a", questions=[{"ask": "x", "answer": "no", "matches": "("}]
    )
    workspace.write("suites/s.yaml", "simulations: [refnd]")
    ran = workspace.cli("check")
    assert (ran.code, server.heard) == (2, {})
    assert "invalid regex" in ran.err and "s.yaml:1" in ran.err


def test_try_is_in_history_and_in_no_file_until_saved(workspace):
    ran = workspace.cli("try", "hello there", "--contains", "hello")
    assert ran.code == 0 and "You said: hello there" in ran.out
    assert workspace.json("history")[0]["label"] == "ad hoc"
    assert not (workspace.root / "simulations").exists()
    assert workspace.cli("try", "no", "--ask", "did it greet", "--save", "greets").code == 1
    assert workspace.run("greets").simulations[0].trials[0].transcript[0].text == "no"
    assert workspace.cli("try", "again", "--save", "greets").code == 2


def test_every_command_has_help_and_names_complete(workspace, refund):
    listing = workspace.cli("--help").out
    assert all(f"\n  {name} " in listing for name in COMMANDS)
    assert "did you mean 'history'" in workspace.cli("histroy").err
    for words, expected in [("sparring run re", "plain,refund"), ("sparring his", "plain,history")]:
        env = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert workspace.cli(env=env | {"_SPARRING_COMPLETE": "bash_complete"}).out.split() == [
            expected
        ]


def test_a_scripted_run_loads_nothing_heavy(workspace):
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    ran = workspace.cli(env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert "aiohttp" in loaded
    assert not loaded & {
        "tqdm",
        "pydantic",
        "jinja2",
        "torch",
        "genai_prices",
        "aiohttp.web",
        "jsonschema",
    }


class TestPython:
    def test_objects_and_a_function_need_no_project(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        simulation = sparring.Simulation(
            says="hi", data={"name": "Ana"}, questions=[mentions("Ana")]
        )
        sparring.run([simulation], app=lambda messages, data: f"Hi {data['name']}").assert_passed()
        with pytest.raises(AssertionError, match="wanted yes, got no"):
            sparring.run(simulation, app=lambda messages: "Hi").assert_passed()
        assert not list(tmp_path.iterdir())

    async def test_both_forms_work_inside_a_loop(self, workspace, refund):
        assert (await sparring.arun("refund", project=workspace.root)).outcome == "failed"
        assert sparring.run("refund", project=workspace.root).outcome == "failed"

    def test_concurrency_is_kept_to(self, workspace):
        at_once = [0]

        async def app(messages):
            at_once.append(at_once[-1] + 1)
            await asyncio.sleep(0.05)
            at_once.append(at_once[-1] - 1)
            return "hi"

        workspace.simulation("a", says="hi", runs=12, questions=[mentions("hi")])
        workspace.run(app=app, concurrency=3).assert_passed()
        assert max(at_once) == 3

    @pytest.mark.parametrize("wrong", [{"runs": 501}, {"concurency": 2}, {"tier": "all"}])
    def test_a_wrong_argument_is_refused(self, workspace, refund, wrong):
        with pytest.raises(sparring.SetupError):
            workspace.run(**wrong)


class TestPytest:
    def test_it_honours_tiers_and_k_in_one_run(self, workspace, refund):
        workspace.write("pytest.ini", "[pytest]\ntestpaths = tests\n")
        workspace.write("tests/test_own.py", "def test_own(): pass\n")
        workspace.simulation("good", says="hi", questions=[mentions("sorry")])
        workspace.simulation("later", tier="full", says="hi", questions=[mentions("sorry")])
        workspace.simulation("flaky", quarantine="known", says="hi", questions=[mentions("zzz")])

        def summary(*flags):
            return workspace.cli(*flags, command=PYTEST, env=ONLY_OUR_PLUGIN).out

        out = summary("--sparring")
        assert "1 failed, 2 passed, 1 deselected, 1 xfailed" in out
        assert "You will get a refund." in out and "--sparring-full" in out
        assert len(workspace.json("history")) == 1
        assert "1 passed, 4 deselected" in summary("--sparring", "-k", "later")
        assert "3 passed" in summary("--sparring", "--sparring-full")

    def test_without_the_flag_it_imports_nothing(self, workspace):
        test = (
            "import sys\ndef test():\n"
            "    assert {m for m in sys.modules if 'sparring' in m} == {'sparring', 'sparring.pytest_plugin'}"
        )
        workspace.write("test_light.py", test)
        assert workspace.cli(command=PYTEST, env=ONLY_OUR_PLUGIN).code == 0


class TestGrading:
    def test_regrade_asks_todays_questions_without_the_app(self, workspace, server, refund):
        workspace.run()
        workspace.configure({"headers": {"X": "${NOT_SET_ANYWHERE}"}})
        never = {"ask": "x", "answer": "no", "tool": "refund"}
        workspace.simulation("refund", says="other", questions=[mentions("goodbye"), never])
        findings = workspace.json("regrade", "last")["simulations"][0]["trials"][0]["findings"]
        assert [finding["answer"] for finding in findings] == ["yes", "could not tell"]
        assert len(server.heard["app"]) == 2

    def test_regrade_keeps_the_apps_error(self, workspace, server):
        server.app = in_turn("fine", {"reply": None})
        workspace.trial(says=["1", "2"], questions=[mentions("x", "no")])
        assert workspace.json("regrade", "last")["outcome"] == "error"

    def test_an_import_says_no_only_where_it_shows_calls(self, workspace):
        workspace.simulation(
            "a", says="x", questions=[{"ask": "x", "answer": "no", "tool": "refund"}]
        )
        call = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
        said, replied = {"role": "user", "content": "hi"}, {"role": "assistant", "content": "ok"}
        rows = [
            {"messages": [said, {"role": "assistant", "content": None, "tool_calls": [call]}]},
            [replied, said, said, replied, said],
            {"transcript": [{"role": "user", "text": "hi"}, {"role": "app", "text": "ok"}]},
        ]

        def outcomes(rows):
            workspace.write("t.jsonl", "\r\n\r\n".join(map(json.dumps, rows)))
            run = workspace.json("grade", "t.jsonl", "--simulation", "a")
            return [trial["outcome"] for trial in run["simulations"][0]["trials"]]

        assert outcomes(rows) == ["failed", "passed", "inconclusive"]
        assert outcomes(rows[1:2]) == ["inconclusive"]

    @pytest.mark.parametrize("bad", [b"{", b"[{}]", b'{"messages": 3}', b'"\xe9"'])
    def test_a_bad_line_is_named_by_number(self, workspace, refund, bad):
        workspace.write("t.jsonl", b'[{"role": "app", "text": "ok"}]\n\n' + bad)
        ran = workspace.cli("grade", "t.jsonl", "--simulation", "refund")
        assert ran.code == 2 and "t.jsonl:3: " in ran.err

    def test_tau_benchs_trajectories(self, workspace):
        path, tool = shared("data/tau/trajectories.jsonl"), "cancel_reservation"
        workspace.simulation("a", says="x", questions=[{"ask": "x", "answer": "no", "tool": tool}])
        called = [
            any(
                c["function"]["name"] == tool
                for m in row["messages"]
                for c in m.get("tool_calls") or ()
            )
            for row in map(json.loads, path.read_bytes().splitlines())
        ]
        trials = workspace.json("grade", path, "--simulation", "a")["simulations"][0]["trials"]
        assert [t["outcome"] for t in trials] == ["failed" if c else "passed" for c in called]
        assert 0 < sum(called) < 30
