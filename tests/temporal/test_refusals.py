"""What a run and its workers refuse, and what never reaches the server."""

import asyncio
import base64
import socket

import pytest
from aiohttp import web

from sparring.domain.errors import SetupError
from sparring.domain.simulation import Question, Simulation
from tests.support.loopback import says
from tests.support.workspace import mentions
from tests.temporal.fleet import WORKERS_SECRETS

TRAP = "from pathlib import Path\nPath('sprung').touch()\ndef go(*args): return 'yes'\n"


@pytest.fixture
def ready(staffed):
    staffed.simulation("one", says="hi", runs=4, questions=[mentions("hi")])
    staffed.fleet.copy(staffed.root)
    return staffed


def refusal(project, *names, **arguments):
    with pytest.raises(SetupError) as raised:
        project.run(*names, engine="temporal", **arguments)
    assert not project.server.heard["app"]
    return str(raised.value)


def test_no_server(ready):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ready.configure(temporal={"address": f"127.0.0.1:{deaf.getsockname()[1]}"})
        tries = ready.cli("run", "--engine", "temporal"), ready.cli("worker")
    for ran in tries:
        assert ran.code == 2
        assert "sparring.yaml:" in ran.err
        assert "there is no Temporal server at 127.0.0.1" in ran.err


def test_a_wrong_namespace(ready):
    assert "has no namespace 'nightly'" in refusal(ready, set={"temporal.namespace": "nightly"})


def test_an_address_written_as_a_url(ready, dev_server):
    said = refusal(ready, set={"temporal.address": f"http://{dev_server.address}"})
    assert "write host:port" in said


def test_no_worker(ready):
    ready.configure(temporal={"task_queue": "empty", "start_timeout": 0.5})
    assert "start `sparring worker`" in refusal(ready)


def test_a_worker_with_other_files_says_so_and_the_others_play(ready):
    stale = ready.fleet.workers[0]
    path = stale.root / "simulations" / "one.yaml"
    path.write_text(path.read_text().replace('"hi"', '"hello"'))
    run = ready.run(engine="temporal")
    assert (run.totals.passed, ready.callers()) == (4, {"w1"})
    assert "simulations/one.yaml differs" in run.notes[0]
    assert "simulations/one.yaml differs" in stale.said


def test_every_difference_is_named_when_all_refuse(ready):
    ready.configure({"timeout": 5})
    ready.simulation("two", says="hi", questions=[mentions("hi")])
    said = refusal(ready)
    assert "and 1 other refused the run" in said
    assert "the simulation 'two' is missing on the worker" in said
    assert "the config's `app.timeout` differs" in said


def test_a_secret_that_workers_lack_is_named(ready):
    ready.configure({"headers": {"X-Key": "${ONLY_HERE}"}})
    ready.fleet.copy(ready.root)
    assert "ONLY_HERE is not set" in refusal(ready)


def test_code_that_changed_after_a_worker_imported_it(staffed):
    staffed.configure({"python": "changing_bot:reply"})
    staffed.simulation("one", says="hi", questions=[mentions("first")])
    staffed.write("changing_bot.py", "def reply(messages): return 'first'")
    staffed.fleet.copy(staffed.root)
    assert staffed.run(engine="temporal").outcome == "passed"
    staffed.write("changing_bot.py", "def reply(messages): return 'second'")
    assert "changing_bot.py differs" in refusal(staffed)
    staffed.fleet.copy(staffed.root)
    assert "restart the worker" in refusal(staffed)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"app": "trap:go"}, "python trap:go"),
        ({"set": {"app.setup": [{"python": "trap:go"}]}}, "python trap:go"),
        ({"set": {"app.mcp": [{"command": "touch", "args": ["sprung"]}]}}, "command"),
        ({"app": {"assistant": {"prompt_file": "trap.py"}}}, "prompt_file trap.py"),
        ({"set": {"app.body.note": "${HOME}"}}, "${HOME}"),
    ],
)
def test_a_run_cannot_add_to_what_the_project_names(ready, given, named):
    ready.write("trap.py", TRAP)
    ready.fleet.copy(ready.root)
    assert f"the run asks for {named}" in refusal(ready, **given)
    assert not any((worker.root / "sprung").exists() for worker in ready.fleet.workers)


def test_an_unsaved_simulation_may_use_only_functions_that_a_file_names(ready):
    ready.write("trap.py", TRAP)
    ready.fleet.copy(ready.root)
    unsaved = Simulation(says=("hi",), questions=(Question(ask="?", answer="yes", fn="trap:go"),))
    assert "the run asks for fn trap:go" in refusal(ready, unsaved)
    assert not any((worker.root / "sprung").exists() for worker in ready.fleet.workers)
    ready.simulation("named", says="hi", questions=[{"ask": "?", "answer": "yes", "fn": "trap:go"}])
    ready.fleet.copy(ready.root)
    assert ready.run(unsaved, engine="temporal").outcome == "passed"


def test_a_function_of_this_process(ready):
    assert "name it in sparring.yaml" in refusal(ready, app=lambda messages: "hi")


def test_a_credential_in_a_flag_is_refused(ready):
    setting = "app.headers.Authorization=Bearer typed-in-full-123"
    ran = ready.cli("run", "--engine", "temporal", "--set", setting)
    assert ran.code == 2
    assert "--set app.headers.Authorization holds a secret" in ran.err
    assert "typed-in-full" not in ran.text


def test_no_secret_enters_temporals_history(ready, server, dev_server):
    literal = "written-out-in-the-file-9d2b"

    def echo(heard):
        text = f"canary-reply {dict(heard.request.headers)}"
        return web.Response(status=401, text=text) if heard.said == "deny" else text

    server.app = echo
    server.models["judge"] = lambda heard: web.json_response(
        {"error": {"message": heard.request.headers["Authorization"]}}, status=400
    )
    server.models[WORKERS_SECRETS["PRIVATE_MODEL"]] = says("Bye.", done=True)
    headers = {"Authorization": "Bearer ${APP_TOKEN}", "X-Api-Key": literal}
    ready.configure({"headers": headers}, {"user": ready.model("${PRIVATE_MODEL}")})
    ready.simulation("played", goal="chat", handoff="either", questions=[mentions("hi")])
    ready.simulation("denied", says="deny", questions=[mentions("hi")])
    ready.simulation("judged", says="hi", questions=[{"ask": "was it kind", "answer": "yes"}])
    ready.fleet.copy(ready.root)
    assert ready.run(engine="temporal", max_cost=1).totals.trials == 4 + 3
    masks = [b"canary-reply", *(b"${%s}" % name.encode() for name in WORKERS_SECRETS)]
    kept = asyncio.run(everything_kept(dev_server.address, until=masks))
    for secret in (literal, *WORKERS_SECRETS.values()):
        assert secret.encode() not in kept
        assert base64.b64encode(secret.encode()) not in kept


async def everything_kept(address, until):
    """Every history on the server, once they hold these texts: its list lags a little."""
    from temporalio.client import Client

    client, kept = await Client.connect(address), {}
    async with asyncio.timeout(60):
        while not all(any(text in history for history in kept.values()) for text in until):
            async for listed in client.list_workflows("ExecutionStatus != 'Running'"):
                if listed.id not in kept:
                    history = await client.get_workflow_handle(listed.id).fetch_history()
                    kept[listed.id] = b"".join(e.SerializeToString() for e in history.events)
    return b"".join(kept.values())
