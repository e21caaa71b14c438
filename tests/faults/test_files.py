"""Files as people save them, and files past the limits."""

import json

import pytest

from sparring.domain.errors import SetupError
from sparring.project.config import load_config
from sparring.project.folder import Project
from sparring.project.simulations import read_simulation
from sparring.runs.imports import ImportedFile

SIMULATION = "says: Zoë\nquestions: [{ask: a, answer: no}]\n"
CONFIG = "app:\n  url: http://localhost:3000\n  reply: Zoë\n"
ROW = {"messages": [{"role": "user", "content": "Zoë"}, {"role": "assistant", "content": "Hi"}]}


def said(path):
    return read_simulation(path, "a").simulation.says[0]


def configured(path):
    if path.name == ".env":
        path.with_name("sparring.yaml").write_text(CONFIG.replace("Zoë", "${WHO}"))
    return load_config(Project.find(path.parent)).config.app.reply


def imported(path):
    return next(iter(ImportedFile(path))).turns[0].user


FILES = {
    "a.yaml": (SIMULATION, said),
    "a.json": ('{"says": "Zoë",\n"handoff": "expected"}\n', said),
    "sparring.yaml": (CONFIG, configured),
    ".env": ("WHO=Zoë\n", configured),
    "a.jsonl": (json.dumps(ROW, ensure_ascii=False) + "\n", imported),
}
SAVINGS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "windows lines": lambda text: text.replace("\n", "\r\n").encode(),
    "no last line end": lambda text: text.strip().encode(),
    "blank lines and spaces": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
}


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return FILES.get(name, (None, configured))[1](folder / name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saving", SAVINGS)
def test_an_ordinary_saving_reads_the_same(tmp_path, name, saving):
    assert read(tmp_path, name, SAVINGS[saving](FILES[name][0])) == "Zoë"


@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_named(tmp_path, name):
    with pytest.raises(SetupError, match=r"save .*as UTF-8"):
        read(tmp_path, name, FILES[name][0].encode("cp1252"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", f"```yaml\n{SIMULATION}```\n", "a.yaml:1: .*remove the lines of ```"),
        ("a.json", "```json\n{}\n```\n", "a.json:1: .*remove the lines of ```"),
        ("a.json", "", "the file is empty"),
        ("a.jsonl", json.dumps([ROW], indent=2), "a.jsonl:1: .*indented JSON"),
    ],
)
def test_a_message_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(SetupError, match=cause):
        read(tmp_path, name, content)


def chain(first, link, links):
    lines = [f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {link(f'*a{n}')}" for n in range(links))]
    return "".join(f"    {line}\n" for line in lines)


PAST_A_LIMIT = {
    "size": ("    a: " + "x" * 1_000_000, "1 MB"),
    "aliases": (chain("x", lambda last: f"[{f'{last},' * 9}]", 12), "1 MB"),
    "merges": (chain("{a: 1}", lambda last: f"{{<<: [{f'{last},' * 9}]}}", 12), "1 MB"),
    "brackets": ("    a: " + "[" * 400_000, "limit of 50"),
    "depth by aliases": (chain("x", lambda last: f"[{last}]", 1200), "limit of 50"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
@pytest.mark.parametrize(("name", "key"), [("a.yaml", "data:"), ("sparring.yaml", "  body:")])
def test_a_limit_is_named(tmp_path, name, key, case):
    value, limit = PAST_A_LIMIT[case]
    with pytest.raises(SetupError, match=limit):
        read(tmp_path, name, f"{FILES[name][0]}{key}\n{value}")


def test_a_deep_json_config_is_refused(tmp_path):
    with pytest.raises(SetupError, match="limit of 50"):
        read(tmp_path, "sparring.json", '{"app": {"body": ' + "[" * 700 + "]" * 700 + "}}")


def test_a_file_of_something_else_gets_a_bounded_list(tmp_path):
    with pytest.raises(SetupError, match="is it the right file") as refused:
        read(tmp_path, "a.yaml", "".join(f"key{n}: 1\n" for n in range(5000)))
    assert len(refused.value.problems) < 600
