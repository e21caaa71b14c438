from sparring.project.editing import version_of

ADDRESS = "/repair/simulation/a"
BROKEN = """\
sais: hi
data: {host: "127.0.0.1:1"}
questions: [{ask: polite, answer: yes, fn: "checks:polite"}]
"""
MENDED = BROKEN.replace("sais", "says")


def test_a_repair_adds_nothing_that_the_form_would_refuse(client, workspace):
    workspace.configure({"url": "http://{{data.host}}/chat"})
    path = workspace.write("simulations/a.yaml", BROKEN)
    form = {"version": version_of(path)}
    assert client.get("/edit/a").url.path == ADDRESS
    for text, words in {
        BROKEN: "did you mean",
        "says: [": "Not valid YAML",
        MENDED.replace(":polite", ":other"): "No saved simulation uses this function",
        MENDED.replace(':1"', ':2"'): "chooses the server",
        MENDED + "criteria: [{text: x, model: 'local:a/folder'}]": "no such local model",
        MENDED.replace('fn: "checks:polite"', "matches: (?i)x"): "nvalid regex",
        MENDED + "#" * 1_100_000: "limit of 1 MB",
    }.items():
        response = client.post(ADDRESS, data=form | {"text": text})
        assert (response.status_code, words in response.text) == (422, True), words
        assert path.read_text() == BROKEN
    assert "Saved as" in client.post(ADDRESS, data=form | {"text": MENDED}).text
    assert path.read_text() == MENDED


def test_a_repair_overwrites_no_later_change_and_no_other_file(client, workspace):
    path = workspace.write("simulations/a.yaml", "says: [")
    form = {"version": version_of(path), "text": "says: mine\nhandoff: expected\n"}
    path.write_text("says: {")
    response = client.post(ADDRESS, data=form)
    assert (response.status_code, path.read_text()) == (409, "says: {")
    assert "says: mine" in response.text
    config = workspace.root / "sparring.yaml"
    before, form["version"] = config.read_text(), version_of(config)
    assert client.get("/repair/simulation/..%2Fsparring").status_code == 404
    assert client.post("/repair/simulation/..%2Fsparring", data=form).status_code == 409
    assert config.read_text() == before


def test_a_suite_is_repaired_too(client, workspace):
    path = workspace.write("suites/s.yaml", "simulation: [a]\n")
    opened = client.get("/suites/edit/s")
    assert "did you mean" in opened.text
    client.post(opened.url, data={"version": version_of(path), "text": "simulations: [a]\n"})
    assert path.read_text() == "simulations: [a]\n"
