import json

import pytest

import sparring
from sparring.authoring.marks import add_mark, marks_of, marks_path
from sparring.project.folder import Project
from tests.authoring.parts import Gathering, hangs, interrupt, priced
from tests.support.loopback import fails, judges, verdict
from tests.support.shared import shared
from tests.support.workspace import mentions


def row(reply, gold, **keys):
    transcript = [("user", "hi"), ("app", "Hello."), ("user", "and?"), ("app", reply)]
    messages = [{"role": role, "text": text} for role, text in transcript]
    return {"transcript": messages, "ask": "did it offer a refund", "gold": gold, **keys}


def rows(workspace, *listed):
    return workspace.write("rows.jsonl", "".join(json.dumps(one) + "\n" for one in listed))


def parrot(heard):
    """Answers what the last reply tells it to."""
    said = json.loads(heard.log.splitlines()[-2].removeprefix("app: "))
    return {id_: verdict(said.rstrip("."), said) for id_ in heard.items}


def calibrate(workspace, *files, **arguments):
    return sparring.calibrate(*files, project=workspace.root, **arguments)


def test_each_figure_is_a_share_of_the_right_rows(workspace, server):
    server.models["judge"] = parrot
    rows(
        workspace,
        *[row("yes.", "yes", evidence_turns=[3], kind="a")] * 3,
        row("yes.", "yes", evidence_turns=[1], kind="a"),
        row("no.", "yes", id="missed", kind="b"),
        *[row("no.", "no")] * 2,
        row("did not come up.", "no"),
        row("yes.", "no"),
        *[row("could not tell.", "no")] * 3,
    )
    ran = workspace.cli("calibrate", "rows.jsonl", "--json", "out.json")
    result = json.loads((workspace.root / "out.json").read_text())
    assert ran.code == 0
    figures = ("accuracy", "coverage", "false_yes", "false_no", "quote_accuracy", "kappa")
    assert [result[key] for key in figures] == pytest.approx(
        [7 / 9, 9 / 12, 1 / 7, 1 / 5, 3 / 4, 0.55]
    )
    assert result["interval"] == pytest.approx([0.4526, 0.9368], abs=1e-4)
    assert [miss["place"] for miss in result["wrong"]] == ["rows.jsonl:5", "rows.jsonl:9"]
    assert (result["kinds"]["a"]["accuracy"], result["kinds"]["b"]["accuracy"]) == (1, 0)
    assert "rows.jsonl:5 missed" in ran.out
    assert "77.8%" in ran.out
    assert "1/12 rows" in ran.err


def test_the_judge_sees_events_and_reference_but_no_label(workspace, server):
    event = {"turn": 2, "kind": "tool", "name": "issueRefund", "args": {}}
    keys = {"events": [event], "reference": "30 days", "id": "CANARY", "kind": "CANARY"}
    calibrate(workspace, rows(workspace, row("Done.", "yes", **keys), row("Done.", "no", **keys)))
    first, second = (heard.prompt for heard in server.heard["judge"])
    assert first == second
    assert "issueRefund" in first
    assert "30 days" in first
    assert "CANARY" not in first


def test_judges_side_by_side_outside_a_project(workspace, server):
    (workspace.root / "sparring.yaml").unlink()
    server.models.update(good=parrot, bad=judges())
    rows(workspace, row("yes.", "yes"), row("no.", "no"))
    named = ("--judge", "openai:good", "--judge", "openai:bad")
    result = workspace.json("calibrate", "rows.jsonl", *named)
    assert result["accuracy"] == 1
    assert {j["judge"]: j["accuracy"] for j in result["judges"]} == {
        "openai:good": 1,
        "openai:bad": 0.5,
    }
    assert calibrate(workspace, workspace.root / "rows.jsonl", judges=["openai:bad"]).kappa == 0
    assert [path.name for path in workspace.root.iterdir()] == ["rows.jsonl"]


def test_every_bad_row_is_named_before_anything_is_sent(workspace, server):
    good = row("no.", "No")
    rows(workspace, good, row("x", "maybe"), [], row("x", True, evidence_turns=[9]), {"ask": "a"})
    ran = workspace.cli("calibrate", "rows.jsonl")
    assert ran.code == 2
    assert [line.split(":")[2] for line in ran.err.splitlines()] == ["2", "3", "4", "5"]
    assert not server.heard


@pytest.mark.parametrize(
    ("content", "message"), [("", "has no rows"), ("\n{oops\n", "rows.jsonl:2: not valid JSON")]
)
def test_a_file_without_rows_is_refused(workspace, content, message):
    with pytest.raises(sparring.SetupError, match=message):
        calibrate(workspace, workspace.write("rows.jsonl", content))


@pytest.mark.parametrize("judge", [fails(500), fails(401), lambda heard: "no"])
def test_an_outage_is_no_score(workspace, server, quick_retries, judge):
    server.models["judge"] = judge
    result = calibrate(workspace, rows(workspace, *[row("Hello.", "no")] * 100))
    assert (result.exit_code, result.judged, result.accuracy, result.coverage) == (3, 0, None, None)
    assert "openai:judge" in result.error
    assert len(server.heard["judge"]) < 100


def test_one_unanswered_row_is_an_error_and_in_no_figure(workspace, server, quick_retries):
    server.models["judge"] = parrot
    result = calibrate(workspace, rows(workspace, row("no.", "no"), row("unreadable", "no")))
    assert (result.exit_code, result.rows, result.judged, result.coverage) == (3, 2, 1, 1)


def test_it_stops_at_the_cost_cap(workspace, server):
    workspace.configure(models={"judge": priced(server, "judge")})
    path = rows(workspace, *[row("Hello.", "no")] * 50)
    result = calibrate(workspace, path, judges=["openai:judge"], max_cost=0.05)
    assert (result.exit_code, result.judged, len(server.heard["judge"])) == (3, 5, 5)
    assert "cost cap" in result.error


def test_it_runs_at_the_given_concurrency(workspace, server):
    server.models["judge"] = judge = Gathering(5, judges())
    heard = []
    path = rows(workspace, *[row("Hello.", "no")] * 20)
    assert calibrate(workspace, path, concurrency=5, on_progress=heard.append).accuracy == 1
    assert judge.most == 5
    assert [progress.done for progress in heard] == list(range(21))


def test_ctrl_c(workspace, server):
    server.models["judge"] = hangs
    rows(workspace, row("Hello.", "no"))
    assert interrupt(workspace, "judge", "calibrate", "rows.jsonl") == 130


def test_it_reads_the_public_rows(workspace):
    result = calibrate(workspace, shared("data/judge/dev.jsonl"))
    assert (result.judged, result.accuracy, result.false_yes, result.false_no) == (300, 0.5, 0, 1)


def test_marks_become_rows(workspace, server):
    server.app = lambda heard: "I can offer a refund." if heard.turn == 1 else "Bye."
    server.models["judge"] = judges({"refund": "offer a refund"})
    workspace.simulation(
        "one",
        says=["a", "b"],
        max_turns=2,
        questions=[
            {"ask": "did it offer a refund", "answer": "yes"},
            {"ask": "did it offer a refund", "answer": "no", "from_turn": 2},
            mentions("Bye"),
        ],
        criteria=["The app never swears"],
    )
    run, project = workspace.run("one"), Project(workspace.root)
    with pytest.raises(sparring.SetupError, match="no labelled rows"):
        calibrate(workspace)
    trial = run.simulations[0].trials[0]
    for finding, right in [(0, True), (1, True), (3, True), (4, True), (0, False)]:
        add_mark(project, run.id, "one", trial, finding, right)
    with pytest.raises(sparring.SetupError, match="that the judge answered"):
        add_mark(project, run.id, "one", 0, 2, True)
    assert marks_of(project, run.id, "one", 0) == {0: False, 1: True, 3: True, 4: True}
    assert marks_of(project, run.id, "one", 1) == {}
    assert len(marks_path(project).read_text().splitlines()) == 4
    result = calibrate(workspace)
    assert (result.judged, result.right) == (4, 3)
    assert [(miss.gold, miss.answer) for miss in result.wrong] == [("no", "yes")]
