"""No report of an earlier run is left where CI would take it for this one's."""

import asyncio
import json

import pytest

from sparring.domain.errors import SetupError
from sparring.reports.files import destination, without_stale_reports
from tests.support.workspace import eventually, mentions

GREEN = '{"outcome": "passed"}'


@pytest.mark.parametrize(
    "command", [("run", "absent"), ("show", "absent"), ("compare", "absent", "last")]
)
def test_bad_set_up_removes_the_earlier_report(workspace, command):
    earlier = workspace.write("run.json", GREEN)
    assert workspace.cli(*command, "--json", "run.json").code == 2
    assert not earlier.exists()


def test_a_killed_run_leaves_none_and_its_baseline_outlives_the_resume(workspace, server):
    workspace.simulation("one", says="hi", questions=[mentions("hi")])
    workspace.cli("--json", "main.json", "--junit", "run.xml")
    usual, server.app = server.app, lambda heard: asyncio.sleep(600)
    flags = ("--json", "main.json", "--junit", "run.xml")
    with workspace.start("--baseline", "main.json", *flags) as process:
        try:
            eventually(lambda: len(server.heard["app"]) == 2)
        finally:
            process.kill()
    assert (workspace.root / "run.xml").read_text() == ""
    first = json.loads((workspace.root / "main.json").read_text())["id"]
    server.app = usual
    assert workspace.cli("--resume", "last", *flags).code == 0
    assert json.loads((workspace.root / "main.json").read_text())["baseline"] == first


def test_a_private_report_stays_private(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(GREEN)
    path.chmod(0o600)
    with without_stale_reports({"json": path}), destination(path) as out:
        out.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_users_own_file_is_refused_and_not_emptied(workspace, monkeypatch):
    monkeypatch.chdir(workspace.root)
    path = workspace.write("simulations/one.json", GREEN)
    with pytest.raises(SetupError, match="your own files"), without_stale_reports({"json": path}):
        pass
    assert path.read_text() == GREEN
