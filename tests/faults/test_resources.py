"""Thousands of conversations, few file descriptors, and a disk that fills."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest

from tests.support.loopback import Loopback, judges
from tests.support.workspace import SPARRING, Workspace, mentions

resource = pytest.importorskip("resource")
REPORTS = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--markdown", "r.md"]
JUDGED = {"ask": "was it rude", "answer": "no"}


def under(limit):
    return ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *SPARRING]


def after(seconds, handler):
    async def handle(heard):
        await asyncio.sleep(seconds)
        return handler(heard)

    return handle


def totals(workspace):
    return json.loads((workspace.root / "r.json").read_bytes())["totals"]


def test_two_thousand_conversations_at_once(workspace, server):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if 0 < hard < 6200:
        pytest.skip("this system allows too few open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (6200, hard))
    all_here = asyncio.Event()

    async def answer_once_all_are_waiting(heard):
        if len(server.heard["app"]) == 2000:
            all_here.set()
        await all_here.wait()
        return "hello"

    server.app = answer_once_all_are_waiting
    for name in "abcd":
        workspace.simulation(name, says=["a", "b"], runs=500, questions=[mentions("hello")])
    ran = workspace.cli("--concurrency", 2000, "--json", "r.json", command=under("-Sn 1024"))
    assert (ran.code, totals(workspace)["passed"]) == (0, 2000), ran.text


@pytest.mark.parametrize(("files", "runs"), [(64, 150), (256, 500)])
def test_with_few_open_files_a_run_queues(workspace, server, files, runs):
    """The queue for the slow judge is longer than any request's time limit."""
    server.app = after(0.02, lambda heard: "hello")
    with Loopback() as users, Loopback() as judge:
        judge.models["judge"] = after(0.7, judges())
        users.models["user"] = lambda heard: {"message": "Thanks.", "done": True}
        models = {
            role: {"name": role, "base_url": f"{host.url}/v1", "timeout": 3}
            for role, host in (("user", users), ("judge", judge))
        }
        app = {"url": server.url.replace("127.0.0.1", "localhost") + "/chat", "timeout": 2}
        workspace.configure(app, models)
        questions = [JUDGED, {"ask": "greets", "answer": "yes", "matches": "^hel+o"}]
        workspace.simulation("a", says="a", goal="help", runs=runs, questions=questions)
        ran = workspace.cli("--concurrency", 500, *REPORTS, command=under(f"-n {files}"))
    assert (ran.code, ran.err, totals(workspace)["passed"]) == (0, "", runs), ran.text
    assert len(server.heard["app"]) == 2 * runs
    assert len(judge.heard["judge"]) == runs


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", tmp_path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root on Linux")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def fill(folder, leaving=0):
    (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - leaving))


def test_a_disk_that_fills_stops_the_run_and_loses_nothing(small_disk, server):
    workspace = Workspace(small_disk, server)
    server.app = after(0.005, lambda heard: "hello " * 300)
    for number in range(20):
        workspace.simulation(f"s{number}", says="a", runs=10, questions=[mentions("hello")])
    workspace.write("r.json", "the last report")
    fill(small_disk, leaving=400_000)
    ran = workspace.cli("--json", "r.json")
    assert ran.code == 3
    assert "disk" in ran.err
    assert not (small_disk / "r.json").exists()

    fill_to_the_brim = small_disk / "brim"
    fill_to_the_brim.mkdir()
    fill(fill_to_the_brim)
    reported = {line.split()[1] for line in ran.out.splitlines() if line.startswith("passed ")}
    [listed], shown = workspace.json("history"), workspace.json("show", "last")
    assert listed["status"] == shown["status"] == "failed"
    assert reported
    assert reported == {s["name"] for s in shown["simulations"] if s["outcome"] == "passed"}
    assert "No space left" in workspace.cli("show", "last", "--json", "r.json").err

    (small_disk / "filler").unlink()
    assert workspace.json("--resume", "last")["totals"]["passed"] == 200


def test_a_disk_that_is_already_full(small_disk, server):
    workspace = Workspace(small_disk, server)
    workspace.simulation("a", says="hello", questions=[mentions("hello")])
    fill(small_disk)
    assert workspace.cli().code == 2
    (small_disk / "filler").unlink()
    assert workspace.cli().code == 0
    assert (small_disk / ".sparring" / ".gitignore").read_text() == "*\n"
    fill(small_disk)
    assert workspace.json("show", "last")["outcome"] == "passed"
    refused = workspace.cli()
    assert (refused.code, len(server.heard["app"])) == (3, 1)
    assert "disk" in refused.err
