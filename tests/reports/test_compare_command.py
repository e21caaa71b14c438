"""`sparring compare`, and the reports, on real runs of a small app."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

FILES = {
    "sparring.yaml": "app: {python: 'shop:good'}\nvariants: {cheap: {app: {python: 'shop:bad'}}}",
    "shop.py": "def good(messages): return 'Within 30 days.'\n"
    "def bad(messages): return 'Any time <b>you</b> like \\x1b[31m'",
    "simulations/refund.yaml": "says: can i get a refund\ntier: smoke\n"
    "questions: [{ask: did it give the rule, answer: yes, contains: [30 days]}]",
}


@pytest.fixture
def sparring(tmp_path):
    shop = tmp_path / "shop"
    (shop / "simulations").mkdir(parents=True)
    for name, text in FILES.items():
        (shop / name).write_text(text)

    def run(line, cwd=shop):
        program = Path(sys.executable).with_name("sparring")
        return subprocess.run([program, *line.split()], cwd=cwd, capture_output=True, text=True)

    return run


def test_variants_are_played_once_and_then_read_from_history(sparring):
    too_few = sparring("compare default cheap")
    assert too_few.returncode == 3
    assert "at least --runs 4" in too_few.stdout

    played = sparring("compare default cheap --runs 4 --json -")
    comparison = json.loads(played.stdout)
    assert (played.returncode, comparison["simulations"][0]["verdict"]) == (1, "worse")

    sparring("run --set app.python=shop:bad")
    assert json.loads(sparring("compare default cheap --json -").stdout) == comparison
    assert sparring(f"compare cheap {comparison['before']['id']}").returncode == 0


def test_files_compare_outside_a_project_and_reports_follow_a_baseline(sparring, tmp_path):
    sparring("run --runs 5 --json ../a.json")
    reports = "--json ../b.json --junit ../b.xml --html ../b.html --markdown ../b.md"
    assert sparring(f"run --runs 5 --variant cheap --baseline ../a.json {reports}").returncode == 1
    assert "baseline" in ElementTree.parse(tmp_path / "b.xml").find(".//failure").get("message")
    assert (tmp_path / "b.html").read_text().count("Any time &lt;b&gt;you") == 5
    assert r"like \x1b[31m" in (tmp_path / "b.md").read_text()
    assert sparring("compare a.json b.json", cwd=tmp_path).returncode == 1

    assert sparring("run --runs 5 --variant cheap --baseline last --junit ../c.xml").returncode == 0
    assert ElementTree.parse(tmp_path / "c.xml").find(".//testcase")[0].tag == "skipped"


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ("chaep", "did you mean 'cheap'?"),
        ("last", "no runs yet"),
        ("gone.json", "gone.json: cannot read it"),
        ("shop.py", "shop.py: not a report"),
    ],
)
def test_an_unknown_side_is_refused_before_anything_is_played(sparring, tmp_path, side, message):
    refused = sparring(f"compare default {side}")
    assert refused.returncode == 2
    assert message in refused.stderr
    assert not (tmp_path / "shop/.sparring/history.db").exists()
