import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sparring.domain.errors import SetupError
from sparring.project.documents import read_document
from sparring.project.editing import ChangedOnDiskError, create_file, edit_file, version_of
from sparring.project.shapes import untyped
from sparring.project.splicing import spelling

HAND_WRITTEN = """\
# The case from March.
---
who:   "a worried buyer"    # keep this short
says: [no, 1042, 09:30]
knows: |
  order 1042

  no store credit
goal: a refund, and
  a quick one
page:
questions:
# The rule itself
- { ask: did it explain,  answer: YES }
-   ask: did it refund   # the costly one
    answer: no
    tool: issueRefund

    args: {amount: 89}
# The end.
"""
CORTAD = (
    '{\n\t"$schema": "x",\n\t"says": ["hi"],\n\t"questions": [\n\t\t{"ask":"a", "by": "me"}\n\t]\n}'
)


def edited(path, text, change):
    path.write_bytes(text.encode())
    before, after = (untyped(read_document(path)) for _ in range(2))
    change(after)
    edit_file(path, version_of(path), before, after)
    assert spelling(read_document(path)) == spelling(after)
    return path.read_bytes().decode()


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda t: None, "", ""),
        (lambda t: t.update(who="calm"), '"a worried buyer"', '"calm"'),
        (lambda t: t["says"].append("a, b"), "09:30]", "09:30, 'a, b']"),
        (lambda t: t["says"].pop(0), "[no, ", "["),
        (lambda t: t.update(knows="a\n\nb\n"), "order 1042\n\n  no store credit", "a\n\n  b"),
        (lambda t: t.update(page="/x"), "page:", "page: /x"),
        (lambda t: t.pop("goal"), "goal: a refund, and\n  a quick one\n", ""),
        (lambda t: t.update(world=["a"]), "89}\n", "89}\nworld:\n  - a\n"),
        (lambda t: t["questions"][1]["args"].update(amount="89"), "89}", "'89'}"),
        (lambda t: t["questions"][1].update(ask="paid"), "did it refund", "paid"),
        (lambda t: t["questions"].pop(0), "- { ask: did it explain,  answer: YES }\n", ""),
        (lambda t: t["questions"].append({"a": 1, "b": 2}), "89}\n", "89}\n- a: 1\n  b: 2\n"),
    ],
)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_change_is_rewritten(tmp_path, change, old, new, mark, newline):
    text = edited(tmp_path / "a.yaml", mark + HAND_WRITTEN.replace("\n", newline), change)
    assert text == mark + HAND_WRITTEN.replace(old, new).replace("\n", newline)


def test_json_keeps_its_layout_and_the_keys_that_were_not_shown(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(CORTAD)
    before = {"says": ["hi"], "questions": [{"ask": "a"}]}
    edit_file(path, version_of(path), before, before | {"questions": [{"ask": "é"}], "runs": 3})
    assert path.read_text() == CORTAD.replace('"a"', '"é"').replace("\t]", '\t],\n\t"runs": 3')


def test_a_lone_item_stays_alone(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("says: hello  # first\n")
    edit_file(path, version_of(path), {"says": ["hello"]}, {"says": ["bye"]})
    assert path.read_text() == "says: bye  # first\n"


def test_a_file_that_changed_is_left_alone(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("who: a\n")
    version = version_of(path)
    path.write_text("who: b\n")
    with pytest.raises(ChangedOnDiskError):
        edit_file(path, version, {"who": "a"}, {"who": "c"})
    assert path.read_text() == "who: b\n"


def test_a_change_never_spreads_through_an_alias(tmp_path):
    path, text = tmp_path / "a.yaml", "data: &d {a: 1}\nargs: *d\n"
    assert "args: {a: 2}" in edited(path, text, lambda t: t["args"].update(a=2))
    with pytest.raises(SetupError, match="alias"):
        edited(path, text, lambda t: t["data"].update(a=2))
    assert path.read_text() == text


AWKWARD = ["no", "tRue", "null", "~", "1e3", "09:30", "a #1", "- x", "? x", "a: b", "{{x}}", "*a"]
texts = st.sampled_from(AWKWARD) | st.text() | st.text(" \n\t#:-,'\"[}a\\\x85\u2028👟", max_size=8)
values = st.recursive(
    texts | st.none() | st.booleans() | st.integers(-9, 10**12) | st.sampled_from([0.5, 1e-7]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
trees = st.dictionaries(
    st.sampled_from(["who", "says", "knows", "page", "questions", "new"]), values, min_size=1
)


@settings(max_examples=100, phases=[Phase.generate])
@given(first=trees, second=trees, start=st.sampled_from([HAND_WRITTEN, CORTAD, None]))
def test_what_is_saved_reads_back_as_typed(tmp_path_factory, first, second, start):
    path = tmp_path_factory.mktemp("edit") / ("a.json" if start == CORTAD else "a.yaml")
    if start is None:
        create_file(path, first)
        assert spelling(read_document(path)) == json.dumps(first, sort_keys=True)
    else:
        edited(path, start, lambda tree: tree.update(first))
    edited(path, path.read_bytes().decode(), lambda tree: (tree.clear(), tree.update(second)))
