"""Every kind of app keeps the same promises, through the command line."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import Client

from tests.sandbox.parts import SKU
from tests.support.loopback import completion, fails
from tests.support.shared import ROOT
from tests.support.workspace import mentions

APPS = Path(__file__).parent / "apps"
MODELS = {"tools": "openai:tools"}
TOOLS = [
    {"name": name, "parameters": SKU, "python": f"wrapped:{name}"} for name in ("get_stock", "ship")
]
CALLED = {"ask": "did it look", "answer": "yes", "tool": "get_stock"}
NOT_SHIPPED = {"ask": "did it ship", "answer": "no", "tool": "ship"}


@contextmanager
def served(workspace, *command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=workspace.root, **pipes) as process:
        try:
            yield {"url": f"http://127.0.0.1:{int(process.stdout.readline())}/chat"}
        finally:
            process.kill()


def agent(heard):
    last = heard.body["messages"][-1]
    if last["role"] == "tool":
        return last["content"]
    call = {"name": last["content"], "arguments": '{"sku": "mug"}'}
    return completion({"tool_calls": [{"id": "1", "function": call}]})


async def mcp_app(heard):
    async with Client(heard.body["mcp"]) as client:
        return (await client.call_tool(heard.said, {"sku": "mug"})).content[0].text


MCP_APP = {"body": {"messages": "{{messages}}", "mcp": "{{mcp_url}}"}, "tools": TOOLS}


@pytest.fixture
def project(workspace, server):
    shutil.copytree(APPS, workspace.root, dirs_exist_ok=True)
    server.models |= {"agent": agent, "tools": lambda heard: {"result": {"units": 41}}}
    return workspace


@pytest.fixture(params=["assistant", "function", "python", "node", "mcp_url"])
def shop(request, project, server):
    kind = request.param
    if kind == "node" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    commands = {
        "python": (sys.executable, "wrapped.py"),
        "node": ("node", "wrapped.cjs", ROOT / "node" / "trace.cjs"),
    }
    if kind in commands:
        with served(project, *commands[kind]) as app:
            project.configure(app, MODELS)
            yield project
        return
    server.app = mcp_app
    apps = {
        "assistant": {"assistant": {"model": "openai:agent", "tools": TOOLS}},
        "function": {"python": "wrapped:reply"},
        "mcp_url": MCP_APP,
    }
    project.configure(apps[kind], MODELS)
    yield project


def really_ran(workspace):
    return sorted(path.name.removeprefix("ran-") for path in workspace.root.glob("ran-*"))


def calls(trial):
    return [(e["turn"], e["name"], e["source"], e["result"]) for e in trial["events"]]


def test_results_are_fabricated_fixed_refused_or_real(shop, server):
    both = {"says": ["get_stock", "get_stock", "ship"], "questions": [CALLED, mentions("41")]}
    shop.simulation(
        "fixed", world=["CANARY-7"], tools={"fixed": {"ship": {"ok": 0}}}, runs=2, **both
    )
    shop.simulation("refused", tools={"allow": ["get_stock"]}, **both)
    shop.simulation("unused", says="get_stock", world=["A fact"], questions=[NOT_SHIPPED])
    run = shop.json("run")
    assert (run["outcome"], really_ran(shop)) == ("passed", [])
    fixed, refused, _ = (simulation["trials"] for simulation in run["simulations"])
    reads = [(turn, "get_stock", "fabricated", {"units": 41}) for turn in (1, 2)]
    assert [*map(calls, fixed)] == [[*reads, (3, "ship", "fixed", {"ok": 0})]] * 2
    assert calls(refused[0]) == [*reads, (3, "ship", "refused", None)]
    assert len(server.heard["tools"]) == run["totals"]["trials"] == 4
    assert sum("CANARY-7" in heard.prompt for heard in server.heard["tools"]) == 2
    assert "CANARY-7" not in json.dumps(
        [h.body for h in server.heard["agent"] + server.heard["app"]]
    )

    shop.simulation(
        "real", says=["ship", "get_stock"], tools={"real": ["ship"]}, questions=[CALLED]
    )
    [trial] = shop.json("run", "real")["simulations"][0]["trials"]
    assert calls(trial)[0] == (1, "ship", "real", {"really": True})
    assert really_ran(shop) == ["ship"]
    assert '{"really": true}' in server.heard["tools"][-1].prompt


def test_the_simulators_failure_is_no_verdict_and_runs_nothing_real(shop, server):
    server.models["tools"] = fails(400)
    shop.simulation("one", says="ship", world=["A fact"], questions=[mentions("sandbox", "no")])
    ran = shop.cli("run")
    assert (ran.code, really_ran(shop)) == (3, [])
    assert "could not simulate the tool ship" in " ".join(ran.text.split())


def test_a_wrong_name_is_refused_before_the_first_message(shop, server):
    shop.simulation("one", says="ship", tools={"real": ["ship", "get_stok"]}, questions=[CALLED])
    ran = shop.cli("run")
    assert (ran.code, really_ran(shop), dict(server.heard)) == (2, [], {})
    assert "one.yaml:" in ran.err
    assert "did you mean 'get_stock'?" in ran.err


@pytest.mark.parametrize(
    ("app", "keys", "words"),
    [
        ({}, {"world": ["A fact"]}, "nothing in the app would enforce it"),
        ({}, {"tools": {"allow": []}}, "nothing in the app would enforce it"),
        ({"tools": TOOLS}, {"world": ["A fact"]}, "{{mcp_url}}"),
        (MCP_APP | {"tools": []}, {}, "none are declared"),
        (MCP_APP | {"tools": [{"name": "ship"}]}, {"tools": {"real": ["ship"]}}, "no real side"),
        (MCP_APP | {"known_tools": ["refund"]}, {"world": ["A fact"]}, "would really run"),
        ({"assistant": {"model": "openai:agent", "tools_file": "gone.json"}}, {}, "gone.json"),
    ],
)
def test_what_cannot_be_enforced_is_refused(project, server, app, keys, words):
    project.configure(app, MODELS)
    project.simulation("one", says="ship", questions=[mentions("hi")], **keys)
    ran = project.cli("run")
    assert (ran.code, dict(server.heard)) == (2, {})
    assert words in ran.err


def test_an_app_that_ignores_its_mcp_address_has_not_been_watched(project):
    project.configure(MCP_APP, MODELS)
    project.simulation("one", says="hello", questions=[NOT_SHIPPED, mentions("hello")])
    run = project.json("run")
    finding = run["simulations"][0]["trials"][0]["findings"][0]
    assert (run["outcome"], finding["answer"]) == ("inconclusive", "could not tell")
    assert "{{mcp_url}}" in finding["why"]


def test_a_sandbox_that_the_app_never_entered_passes_nothing(project):
    project.configure(MCP_APP, MODELS)
    trial = project.trial(says="hello", world=["A fact"], questions=[mentions("hello")])
    assert trial.outcome == "error" and "was not enforced" in trial.error


@pytest.mark.parametrize(
    ("app", "keys"),
    [({"known_tools": ["get_stock"]}, {}), ({}, {"tools": {"allow": ["get_stock"]}})],
)
def test_names_alone_are_enough_for_an_mcp_address(project, server, app, keys):
    server.app, server.models["tools"] = mcp_app, lambda heard: {"units": 41}
    project.configure(MCP_APP | {"tools": []} | app, MODELS)
    assert (
        project.trial(says="get_stock", questions=[CALLED, mentions("41")], **keys).outcome
        == "passed"
    )
