"""The manual's examples run, its links lead somewhere, and its reference is the code's."""

import re
import shlex
import sys

import pytest

from scripts.write_reference import PAGE, reference
from sparring.project.config import load_config
from sparring.project.folder import Project
from tests.support.loopback import in_turn, judges
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def write_simulations(workspace, page):
    named = [(re.match(r"# (simulations/\S+)\n", block), block) for block in blocks(page, "yaml")]
    return [workspace.write(name[1], block) for name, block in named if name]


def test_the_first_test_and_the_run_commands_work_as_written(workspace, server):
    server.app = in_turn("Refunds are given within 30 days.")
    (workspace.root / "sparring.yaml").unlink()
    write_simulations(workspace, "docs/first-test.md")
    saved = (workspace.root / "simulations").rename(workspace.root / "later")
    typed = "".join(blocks("docs/first-test.md", "console") + blocks("docs/runs.md", "console"))
    for line in typed.replace("http://localhost:3000/api", server.url).splitlines():
        if line == "$ sparring check":
            (saved / "late-refund.yaml").rename(workspace.root / "simulations/late-refund.yaml")
            with (workspace.root / "sparring.yaml").open("a") as config:
                config.write("models: {judge: 'openai:judge'}\n")
        ran = workspace.cli(*shlex.split(line)[2:])
        assert ran.code == 0, (line, ran.text)


def test_the_simulations_and_configs_are_valid(workspace):
    assert len(write_simulations(workspace, "docs/simulations.md")) == 2
    assert workspace.cli("check").code == 0
    for page in ("docs/models.md", "docs/runs.md"):
        workspace.write("sparring.yaml", blocks(page, "yaml")[0])
        config = load_config(Project(workspace.root), calls_app=False).config
        assert config.variants or config.models.user.startswith("openai:")


def test_the_python_and_import_examples_run(workspace):
    workspace.write("example.py", blocks("docs/runs.md", "python")[0])
    assert "within 30 days" in workspace.cli(command=[sys.executable, "example.py"]).out
    workspace.write("t.jsonl", blocks("docs/runs.md", "json")[0])
    workspace.simulation(
        "a", says="x", questions=[{"ask": "x", "answer": "yes", "contains": "hello"}]
    )
    assert workspace.json("grade", "t.jsonl", "--simulation", "a")["totals"]["passed"] == 2


def test_the_readmes_card_is_what_its_simulation_prints(workspace, server):
    [card] = blocks("README.md", "text")
    server.app = in_turn(*re.findall(r"\d app +\| (.*)", card))
    quote, why = re.search(r'quote +\| "(.*)"', card)[1], re.search(r"why +\| (.*)", card)[1]
    server.models["judge"] = lambda heard: {
        id_: given | {"why": why} for id_, given in judges({"promise": quote})(heard).items()
    }
    [path] = write_simulations(workspace, "README.md")
    assert card in workspace.cli(path.stem).out


def test_the_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run scripts/write_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
