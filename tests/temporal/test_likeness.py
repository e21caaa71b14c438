"""Which differences between two copies of a project count."""

import pytest

from sparring.project.folder import Project
from sparring.runs.options import Options
from sparring.runs.plan import make_plan
from sparring.runs.temporal.invitation import invitation_to

FILES = {
    "prompt.txt": "You help.\nBe brief.\n",
    "tools.json": "[]",
    "shop/__init__.py": "",
    "shop/tools.py": "from . import prices\ndef find():\n    import stock.levels\n",
    "shop/prices.py": "from shop.tax import RATE\n",
    "shop/tax.py": "RATE = 1\n",
    "stock/levels.py": "",
    "login.py": "def go(): ...\n",
    "checks.py": "def ok(given): return 'yes'\n",
    "server.py": "",
    "sparring.questions.mjs": "import { x } from './lib/x.mjs'\nexport const fine = x\n",
    "lib/x.mjs": "export const x = () => 'yes'\n",
}


@pytest.fixture
def digests(workspace):
    assistant = {
        "prompt_file": "prompt.txt",
        "tools_file": "tools.json",
        "tools": [{"name": "find", "python": "shop.tools:find"}],
        "mcp": [{"command": "python", "args": ["server.py"]}],
    }
    workspace.configure({"assistant": assistant, "setup": [{"python": "login:go"}]})
    questions = [{"ask": "?", "answer": "yes", "fn": name} for name in ("checks:ok", "fine")]
    workspace.simulation("one", says="hi", questions=questions)
    for name, text in FILES.items():
        workspace.write(name, text)

    def now(*settings):
        options = Options(engine="temporal", settings=settings)
        return invitation_to(make_plan(Project(workspace.root), (), options)).digests

    return now


@pytest.mark.parametrize("name", FILES)
def test_a_named_or_imported_file_counts(workspace, digests, name):
    before = digests()
    workspace.write(name, f"{FILES[name]}\n")
    assert {key for key, _ in digests().items() - before.items()} == {name}


def test_line_ends_comments_other_files_and_a_machines_addresses_do_not(workspace, digests):
    before = digests()
    workspace.write("prompt.txt", FILES["prompt.txt"].replace("\n", "\r\n"))
    workspace.write("sparring.yaml", f"# ours\n{(workspace.root / 'sparring.yaml').read_text()}")
    workspace.write("shop/unused.py", "")
    assert digests("temporal.address=other:7233", "recorder.url=http://10.0.0.7") == before
