import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.domain.simulation import ANSWERERS, Question, Simulation
from sparring.project.editing import version_of
from sparring.project.folder import Project
from sparring.project.simulations import parse_simulation
from sparring.web.form.draft import Draft
from sparring.web.form.fields import FIELDS
from sparring.web.form.kinds import KINDS
from tests.support.workspace import mentions
from tests.web.harness import beside, checks, settled
from tests.web.test_editing import texts, values

EVERY_KIND = [
    {"contains": ["a, b", " c\nd"]},
    {"matches": r"\d", "flags": ""},
    {"json": True, "from_turn": 2, "within": 3},
    {"ends_within": 3},
    {"tool": "a", "args": {"n": "89", "why": {"matches": "x"}}, "times": 0, "after": "b"},
    *({"arg": {"tool": "a", "field": "b.c", "is": it}} for it in ("89", 89, None, "", True)),
    {"arg": {"tool": "a", "field": "b", "matches": "x"}},
    {"read": "policy"},
    {"wrote": True},
    {"wrote": "orders"},
    {"logged": True},
    {"fn": "a:b"},
    {"model": "openai:x"},
]


def test_the_form_has_a_field_for_every_key():
    def covered(fields):
        return {field.key.partition(".")[0] for field in fields}

    assert {*Simulation.__struct_fields__} - covered(FIELDS) == {"name", "criteria", "questions"}
    asked = covered(field for kind in KINDS.values() for field in kind.fields)
    assert {*Question.__struct_fields__} - asked == {"json", "logged"}
    assert {*ANSWERERS} < KINDS.keys()


@given(
    text=texts.filter(lambda text: text.strip() and not re.search("[\r\0]", text)),
    data=st.dictionaries(texts, values, max_size=3),
    tools=st.sampled_from([None, {}, {"allow": []}, {"real": ["a"], "fixed": {"b": None}}]),
    rate=st.sampled_from([1, 0.9, 0.07, 0.995]),
)
def test_a_simulation_comes_back_from_the_form_unchanged(text, data, tools, rate):
    tree = {"who": text, "says": [text], "world": [text], "data": data, "tools": tools}
    tree |= {"pass_rate": rate, "criteria": [text, {"text": text, "model": "openai:x"}]}
    tree["questions"] = [{"ask": text, "answer": "no"} | keys for keys in EVERY_KIND]
    simulation, problems = parse_simulation(tree, "a")
    assert not problems
    notes = {}
    assert parse_simulation(Draft.of(simulation).tree(notes), "a") == (simulation, [])
    assert not notes


def test_each_mistake_is_beside_its_field(client):
    form = {"data": "just words", "pass_rate": "0", "max_turns": "many", "tools.fixed": "a: no #1"}
    form |= checks(
        *((kind, {}) for kind in ("contains", "criterion", "judge", "arg", "ends_within")),
        ("tool", {"tool": "a", "args": "b: {matches: '('}", "from_turn": "3", "within": "x"}),
    )
    response = client.post("/form", data=form)
    assert response.status_code == 422
    for name, words in {
        "name": "Give it a name",
        "data": "name: value",
        "tools.fixed": "quotes",
        "pass_rate": "percentage",
        "max_turns": "whole number",
        "c0.contains": "Fill this in",
        "c1.text": "Fill this in",
        "c2.ask": "Fill this in",
        "c3.arg.tool": "Fill this in",
        "c4.ends_within": "Fill this in",
        "c5.args": "nvalid regex /(/",
        "c5.within": "whole number",
    }.items():
        assert words in beside(response, name), name
    empty = client.post("/form", data={"name": "a"})
    assert "write a prompt" in beside(empty, "says")
    assert "add a criterion" in beside(empty, "checks")


@pytest.mark.parametrize("text", ["said: hi", "@ana", "#1042", "a # b", '"VIP" buyer', "*new*"])
def test_customer_data_needs_no_yaml(text):
    typed = f"note: {text}\ntier:gold\norders: [1, 2]\nhome:\n  floor: 3"
    data = {"note": text, "tier": "gold", "orders": [1, 2], "home": {"floor": 3}}
    assert Draft({"data": [typed]}).tree({}) == {"data": data}


def test_what_the_app_would_never_get_is_pointed_out(client, workspace):
    workspace.configure({"headers": {"X-Tier": "{{data.tier}}"}})
    notes = client.post("/form/notes", data={"data": "tier: gold", "page": "/orders"}).json()
    assert notes["advice"] == {
        "page": ["The app will not get this until its set-up sends {{page}}."]
    }


def test_a_file_changed_meanwhile_is_kept_and_so_is_the_typing(client, workspace):
    path = workspace.simulation("a", says="hi", questions=[mentions("x")])
    form = {"editing": "a", "version": version_of(path), "says": "mine", "handoff": "expected"}
    path.write_text(theirs := path.read_text().replace("hi", "theirs"))
    response = client.post("/form", data=form)
    assert (response.status_code, path.read_text()) == (409, theirs)
    assert "changed on disk" in beside(response, "name")
    assert "mine</textarea>" in response.text
    assert 'value="a-2"' in response.text
    assert client.post("/delete/simulation/a", data=form).status_code == 409
    assert path.exists()


def test_cortads_own_keys_survive_an_edit(client, workspace):
    tree = {"says": ["hi"], "questions": [mentions("x", by="text", **{"from": "rule 4"})]}
    path = workspace.write("cortad/simulations/a.json", tree)
    draft = Draft.of(Project(workspace.root).simulation("a").simulation)
    form = draft.typed | {"editing": "a", "version": version_of(path), "check": "contains c0"}
    assert client.post("/form", data=form | {"c0.contains": "1042"}).status_code == 200
    tree["questions"][0]["contains"] = ["1042"]
    assert path.read_text() == json.dumps(tree, indent=1)


def test_a_suites_comments_and_order_survive_an_edit(client, workspace):
    for name in "abc":
        workspace.simulation(name, says="hi", questions=[mentions("x")])
    path = workspace.write("suites/s.yaml", "simulations:\n- c  # first\n- b\n")
    form = {"editing": "s", "version": version_of(path), "members": ["a", "c"]}
    assert "matches nothing" in client.post("/suites/form", data=form | {"patterns": "z*"}).text
    client.post("/suites/form", data=form)
    assert path.read_text() == "simulations:\n- c  # first\n- a\n"
    assert client.post("/suites/form", data=form).status_code == 409


def test_a_run_that_cannot_start_gives_the_form_back(client):
    form = {"action": "try", "says": "typed with care", "world": "a fact", "handoff": "expected"}
    response = settled(client, client.post("/form", data=form))
    assert "need the sandbox" in response.text
    assert "typed with care</textarea>" in response.text


def test_a_misspelt_tool_is_pointed_out_as_it_is_typed(client, workspace):
    workspace.configure({"known_tools": ["issueRefund"]})
    form = checks(("tool", {"tool": "isueRefund"}), ("tool", {"tool": "issueRefund"}))
    assert client.post("/form/notes", data=form).json() == {
        "error": {},
        "advice": {
            "c0.tool": ["The app has no tool called 'isueRefund'; did you mean 'issueRefund'?"]
        },
    }


def test_an_edit_that_was_tried_can_still_be_saved_to_its_file(client, workspace):
    path = workspace.simulation("a", says="hi", questions=[mentions("x")])
    form = {"name": "a", "editing": "a", "version": version_of(path), "says": "tried"}
    form |= {"action": "try"} | checks(("contains", {"contains": "x"}))
    run = settled(client, client.post("/form", data=form)).url.path.rpartition("/")[2]
    again = client.get("/new", params={"run": run, "copy": "a"}).text
    assert 'name="editing" value="a"' in again
    assert "tried</textarea>" in again
