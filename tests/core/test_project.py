"""Reading a user's files: as people really write them, and when they are wrong."""

import json
import unicodedata

import jsonschema
import pytest
import yaml

from sparring import SetupError, Simulation
from sparring.project.config import load_config
from sparring.project.folder import Project
from sparring.project.saving import save_new
from sparring.project.schemas import schema_of
from sparring.project.tiers import tier_of
from tests.support.workspace import mentions

CHECK = "questions: [{ask: q, answer: yes, contains: [x]}]\n"
CLEAN = f"who: Zoë\nsays:\n  - café 👟\n{CHECK}"


@pytest.fixture
def read(workspace):
    def read(content, suffix="yaml"):
        workspace.write(f"simulations/a.{suffix}", content)
        return Project(workspace.root).simulation("a").simulation

    return read


@pytest.fixture
def refusal(read):
    def refusal(content, suffix="yaml"):
        with pytest.raises(SetupError) as raised:
            read(content, suffix)
        return str(raised.value)

    return refusal


def test_text_stays_as_typed_and_data_gets_json_types(read):
    simulation = read(
        "says: [no, 1042, 09:30, 1.10, null, 2026-01-02]\n"
        "data: {n: 89, s: '89', zip: 01234, country: NO, vip: true, at: 12:30, gone: null}\n"
        "questions: [{ask: a, answer: NO}, {ask: b, answer: True}, {ask: c, answer: 'false'}]"
    )
    assert simulation.says == ("no", "1042", "09:30", "1.10", "null", "2026-01-02")
    assert json.dumps(simulation.data) == (
        '{"n": 89, "s": "89", "zip": "01234", "country": "NO", "vip": true, "at": "12:30", '
        '"gone": null}'
    )
    assert [question.answer for question in simulation.questions] == ["no", "yes", "no"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n{CLEAN}...\n",
        f"{CLEAN}\n---\n",
        f"# note\n\n{CLEAN}persona:\n",
        f"<<: {{who: Zoë}}\nsays: café 👟  # one string\n{CHECK}",
    ],
)
def test_ordinary_ways_of_saving_read_the_same(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_reads_as_yaml_does(read, workspace, encoding):
    expected = read(CLEAN)
    (workspace.root / "simulations/a.yaml").unlink()
    tree = {"$schema": "x.json", **yaml.safe_load(CLEAN)}
    assert read(json.dumps(tree, indent="\t").encode(encoding), "json") == expected


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (f"says: hi\npersonna: x\n{CHECK}", 2, "did you mean 'persona'"),
        ("says: hi\nquestions:\n  - ask: q\n    answer: maybe\n", 4, "must be no or yes"),
        ("says: hi\nquestions:\n  - ask: q\n", 3, "`questions.0.answer` is missing"),
        ("says: hi\nquestions:\n  - ask: q\n    answer: no\n    contains:\n", 5, "is blank"),
        (
            "says: hi\nquestions:\n  - {ask: q, answer: no, tool: t, json: true}\n",
            3,
            "one answerer",
        ),
        ("says: hi\nquestions:\n  - {ask: q, answer: no, times: 1}\n", 3, "goes with `tool`"),
        ("says: hi\nquestions:\n  - {ask: q, answer: no, json: false}\n", 3, "answer: no"),
        ('says: hi\nquestions:\n  - {ask: q, answer: no, matches: "\\bx"}\n', 3, "single quotes"),
        ('says: hi\nquestions:\n  - {ask: q, answer: no, matches: "\\d"}\n', 3, "single quotes"),
        (f"says:\n  - my order #1042 is late\n{CHECK}", 2, "as a comment"),
        (f"says:\n  - note: hello\n{CHECK}", 2, "in quotes"),
        (f"says: hi\nsays: again\n{CHECK}", 2, "repeated"),
        (f"says:\n\t- hi\n{CHECK}", 2, "not tabs"),
        (f"says: hi\npass_rate: 90\n{CHECK}", 2, "at most 1"),
        (f"says: hi\nruns: 2.5\n{CHECK}", 2, "whole number"),
        (f"says: hi\n{CHECK}---\nsays: two\n", 4, "second document"),
        (f"says: hi\nwho: Zoë\n{CHECK}".encode("cp1252"), 2, "save it as UTF-8"),
        (CHECK, 1, "nothing to say"),
        ("says: hi\nhandoff: either\n", 1, "nothing to check"),
        ("- hi\n", 1, "must be a mapping"),
        ("", 1, "nothing to say"),
    ],
)
def test_a_mistake_is_named_with_its_file_line_and_cure(refusal, content, line, words):
    message = refusal(content)
    assert f"a.yaml:{line}: " in message and words in message, message


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ('{\n\t"says": "hi",\n\t"question": []\n}', 3, "did you mean 'questions'"),
        ('{\n\n"says": "hi",}', 3, "no comma after the last"),
        ('{\n"says": "a",\n"says": "b"}', 3, "repeated"),
        ('{"says": "\\ud83d", "handoff": "expected"}', 1, "surrogate"),
    ],
)
def test_a_mistake_in_json_has_its_line_too(refusal, content, line, words):
    message = refusal(content, "json")
    assert f"a.json:{line}: " in message and words in message, message


def asking(fields):
    return f"says: hi\nquestions:\n  - ask: q\n    answer: no\n    {fields}\n"


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (asking("contains: [1,000]"), 5, "would cut '1,000' in two"),
        (asking("contains: [a, 1,500]"), 5, "would cut '1,500' in two"),
        (asking("contains: [over $1,200.50 back]"), 5, "would cut"),
        (asking("contains: [19,99 €]"), 5, "would cut"),
        (f"says: [I paid 1,200 for it]\n{CHECK}", 1, "would cut"),
        (asking("tool: t\n    args: {amounts: [1,000]}"), 6, "would cut"),
        (asking("tool: t\n    args: {amount: 1,000}"), 6, "'000' would be a key"),
        (asking("tool: t\n    args: { reason: late, broken }"), 6, "'broken' would be a key"),
        (f"data: {{name: Smith, John}}\nsays: hi\n{CHECK}", 1, "a comma"),
        (f"data: {{tier:gold}}\nsays: hi\n{CHECK}", 1, "a space after each key's colon"),
        ("says: hi\nquestions: [{ask: was it kind, or rude, answer: no}]", 2, "a comma"),
        (asking("contains: [“refund”]"), 5, "curly quotes"),
        (asking("contains: [‘sorry, no’]"), 5, "curly quotes"),
        (asking("contains:\n      -refund\n      -credit"), 6, "a space after its dash"),
        (asking("contains:\n      - refund\n        - credit"), 7, "line its dash up"),
        (asking("tool: refund, cancel"), 3, "a question for each tool"),
    ],
)
def test_valid_yaml_that_would_mean_something_else_is_refused(refusal, content, line, words):
    message = refusal(content)
    assert f"a.yaml:{line}: " in message and words in message, message


@pytest.mark.parametrize(
    ("typed", "texts"),
    [
        ("[hi, I want a refund]", ("hi", "I want a refund")),
        ("[hi,bye]", ("hi", "bye")),
        ("['1,000', 1, 000]", ("1,000", "1", "000")),
        ("[1042,1043]", ("1042", "1043")),
        ("[09:30,10:30]", ("09:30", "10:30")),
        ("1,000", ("1,000",)),
        ("[where is it?, a - b, it’s “new”]", ("where is it?", "a - b", "it’s “new”")),
        ("[\n      -y,\n      -5]", ("-y", "-5")),
        ("\n      - long\n        text - more", ("long text - more",)),
    ],
)
def test_what_is_not_ambiguous_is_read_as_typed(read, typed, texts):
    simulation = read(asking(f"contains: {typed}").replace("says: hi", f"says: {typed}"))
    assert simulation.says == simulation.questions[0].contains == texts


def test_lists_of_numbers_and_blank_values_need_no_spaces(read):
    simulation = read(f"data: {{codes: [429,503], gone: , last: }}\nsays: “hi”\n{CHECK}")
    assert simulation.data == {"codes": [429, 503], "gone": None, "last": None}


def test_a_block_of_text_is_looked_for_without_its_last_line_end(read):
    assert read(asking("contains: |\n      a refund")).questions[0].contains == ("a refund",)
    assert read(asking("matches: >\n      \\d+ days")).questions[0].matches == r"\d+ days"


def test_reading_stops_at_a_list_that_is_past_its_limit(refusal):
    assert "a.yaml:202: `says` has more items" in refusal("says:\n" + "- hi\n" * 300 + "- [oops")


LAUGHS = "data:\n  a0: &a0 [x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "suffix", "limit"),
    [
        pytest.param("who: " + "x" * 1_100_000, "yaml", "1 MB", id="size"),
        pytest.param(LAUGHS, "yaml", "1 MB", id="aliases"),
        pytest.param("data: " + "[" * 400_000, "yaml", "limit of 50", id="yaml nesting"),
        pytest.param("[" * 400_000, "json", "limit of 50", id="endless json nesting"),
        pytest.param('{"data": {"a": ' + "[" * 60 + "]" * 60 + "}}", "json", "limit of 50", id="json nesting"),
        pytest.param("says: a\nquestions:\n" + "- {ask: q, answer: no}\n" * 201, "yaml", "limit of 200", id="questions"),
        pytest.param(f"says: [{'a, ' * 201}]\n{CHECK}", "yaml", "limit of 200", id="script"),
        pytest.param(json.dumps({"says": ["a"] * 201}), "json", "limit of 200", id="json script"),
        pytest.param(f"says: a\nmax_turns: 201\n{CHECK}", "yaml", "limit of 200", id="turns"),
        pytest.param(f"says: a\nruns: 501\n{CHECK}", "yaml", "limit of 500", id="runs"),
    ],
)  # fmt: skip
def test_a_limit_is_refused_by_name(refusal, content, suffix, limit):
    assert limit in refusal(content, suffix)


def test_every_problem_is_listed_and_nothing_is_sent(workspace, server):
    workspace.configure({"timeout": "soon", "headers": {"X": "${NOT_SET_ANYWHERE}"}})
    workspace.simulation("good", says="hi", questions=[mentions("hi")])
    workspace.simulation("bad", sayz="hi", runz=2)
    workspace.simulation("worse", says="hi")
    ran = workspace.cli()
    assert (ran.code, len(ran.err.splitlines()), server.heard) == (2, 5, {})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"app": {"url": "localhost:3000"}}, "http://"),
        ({"app": {"python": "a:b", "url": "http://localhost"}}, "exactly one"),
        ({"app": {"python": "nowhere:reply"}}, "cannot import 'nowhere'"),
        ({"app": {"handoff": {}}}, "exactly one"),
        ({"models": {"judge": "gpt-4o"}}, "provider:name"),
        ({"models": {"user": "opnai:gpt-4o"}}, "did you mean 'openai'"),
    ],
)
def test_a_wrong_config_names_its_file(workspace, keys, words):
    workspace.configure(**keys)
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    with pytest.raises(SetupError, match=r"sparring\.yaml:\d+: ") as raised:
        workspace.run()
    assert words in str(raised.value)


def test_a_missing_key_or_extra_comes_with_its_cure(workspace, monkeypatch):
    workspace.simulation("a", says="hi", questions=[{"ask": "x", "answer": "no"}])
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(SetupError, match="export OPENAI_API_KEY"):
        workspace.run()
    workspace.configure(models={"judge": None})
    monkeypatch.setattr("sparring.support.extras.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"pip install 'sparring\[local\] @ "):
        workspace.run()


@pytest.mark.parametrize(
    ("name", "tier"),
    [("shipping", "smoke"), ("café", "standard"), ("refund-past-window", "full"), ("a/shipping", "smoke")],
)  # fmt: skip
def test_the_tier_of_a_name(name, tier):
    assert tier_of(Simulation(name=name)) == tier


def test_tiers_nest_and_widen(workspace):
    def played(**how):
        run = workspace.run(**how)
        return [result.name for result in run.simulations], " ".join(run.notes)

    for name in (unicodedata.normalize("NFD", "café"), "refund-past-window"):
        workspace.simulation(name, tier=None, says="hi", questions=[mentions("hi")])
    names, notes = played()
    assert names == ["café"] and "widens to standard" in notes and "1 full (add --full)" in notes
    workspace.simulation("shipping", tier=None, says="hi", questions=[mentions("hi")])
    assert played()[0] == ["shipping"]
    assert played(tier="standard")[0] == ["café", "shipping"]
    assert len(played(tier="full")[0]) == 3


def test_names_files_globs_and_suites_choose_simulations(workspace):
    for name in ("refunds/late", "refunds/early", "hello"):
        workspace.simulation(name, tier="full", says="hi", questions=[mentions("hi")])
    workspace.write("suites/money.yaml", "simulations: [refunds/*, refunds/late]")
    loose = workspace.write("elsewhere.yml", CLEAN)

    def played(*names, **how):
        return [result.name for result in workspace.run(*names, **how).simulations]

    assert played(suite="money") == played("refunds") == ["refunds/early", "refunds/late"]
    assert played(workspace.root / "simulations/hello.yaml", "hello", loose) == [
        "hello",
        "elsewhere",
    ]
    for names, how, cure in [(["helo"], {}, "hello"), ([], {"suite": "mony"}, "money")]:
        with pytest.raises(SetupError, match=f"did you mean '{cure}'"):
            played(*names, **how)


def test_a_cortad_project_is_read_as_it_is(workspace, server):
    (workspace.root / "sparring.yaml").unlink()
    endpoint = {"url": f"{server.url}/chat", "body": {"messages": "{{messages}}"}, "reply": "reply"}
    extras = {"app": "a shoe shop", "rules": ["x"], "tools": [{"name": "t"}], "users": []}
    workspace.write("cortad.json", {"endpoint": endpoint | {"method": "post"}, **extras})
    question = mentions("hi") | {"by": "model", "from": "rules"}
    workspace.write("cortad/simulations/shipping.json", {"says": ["hi"], "questions": [question]})
    assert workspace.cli(cwd=workspace.root / "cortad").code == 0
    workspace.write("sparring.yaml", "models: {judge: 'openai:judge'}")
    workspace.write(
        "cortad/simulations/b.json", {"says": "a", "questions": [{"ask": "x", "answer": "no"}]}
    )
    assert workspace.run("b").outcome == "passed"


def test_variants_and_settings_lie_over_the_file(workspace, server):
    workspace.configure(variants={"cheap": {"app": {"body": {"model": "small"}}}})
    workspace.simulation("a", says="hi", questions=[mentions("hi")])
    run = workspace.json(
        "--variant", "cheap", "--set", "app.body.n=3", "--set", "app.body.p=Be: nice"
    )
    body = server.heard["app"][0].body
    assert (body["model"], body["n"], body["p"], len(body["messages"])) == (
        "small",
        3,
        "Be: nice",
        1,
    )
    assert (run["variant"], run["config"]["app"]["body"]["model"]) == ("cheap", "small")
    with pytest.raises(SetupError, match="did you mean 'cheap'"):
        workspace.run(variant="chep")
    with pytest.raises(SetupError, match=r"--set app\.timout: unknown key"):
        load_config(Project(workspace.root), settings=["app.timout=3"])


def test_the_schema_takes_what_the_reader_takes_and_refuses_a_wrong_key():
    schema = schema_of("simulation")
    jsonschema.validate(yaml.safe_load(f"says: 1042\ncriteria: [a, {{text: b}}]\n{CHECK}"), schema)
    jsonschema.validate({"app": {"url": "http://localhost", "reply": "a"}}, schema_of("config"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"sayz": "hi"}, schema)


def test_a_saved_simulation_reads_back_and_stays_in_its_folder(workspace):
    awkward = (
        "no",
        "89",
        "a: b",
        "order #1",
        " x ",
        "two\nlines\u2028",
        "null",
        "{{x}}",
        "1e3",
        "~",
        "“hi”",
        "1,000",
    )
    data = {text: text for text in awkward} | {"n": 89, "gone": None, "small": 1e-7}
    simulation = Simulation(name="a", says=awkward, data=data, handoff="expected")
    save_new(Project(workspace.root), "a", simulation)
    assert Project(workspace.root).simulation("a").simulation == simulation
    for name in ("a", "../out", "/abs", "x/../../y", ""):
        with pytest.raises(SetupError):
            save_new(Project(workspace.root), name, simulation)
