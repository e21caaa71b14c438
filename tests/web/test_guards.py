"""What a request, or a form, is not allowed to do."""

import httpx
import pytest

from tests.support.workspace import mentions
from tests.web.harness import beside, checks, ended, settled

FORM = {"name": "new", "says": "hi", "action": "save"} | checks(("contains", {"contains": "hi"}))
ASSISTANT = {"assistant": {"model": "openai:bot", "prompt": "Be kind."}}


def test_only_the_tokens_holder_gets_in_and_only_from_its_own_pages(ui, client, workspace):
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        for address in ("/", "/?token=wrong", "/?token=é", "/history"):
            refused = stranger.get(address)
            assert (refused.status_code, refused.cookies) == (403, {})
            assert workspace.root.name not in refused.text
        assert stranger.post("/form", data=FORM).status_code == 403
    for headers in (
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert client.post("/form", data=FORM, headers=headers).status_code == 403
    assert not (workspace.root / "simulations").exists()
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_names_stay_inside_the_project(client, workspace):
    workspace.simulation("taken", says="hi", questions=[mentions("hi")])
    outside = workspace.write("elsewhere.yaml", {"says": "hi", "questions": [mentions("hi")]})
    before = sorted(workspace.root.rglob("*"))
    for name in ("../x", str(workspace.root / "x"), "a/../../x", "a\\..\\x", ".env", "", "taken"):
        assert beside(client.post("/form", data=FORM | {"name": name}), "name")
        if name != "taken":
            assert beside(
                client.post("/suites/form", data={"name": name, "members": "taken"}), "name"
            )
    assert client.post("/form", data=FORM | {"editing": "../elsewhere"}).status_code == 409
    assert client.post("/runs", data={"only": str(outside)}).status_code == 409
    assert client.post("/delete/simulation/..%2Felsewhere").status_code == 409
    assert client.get("/edit/..%2Felsewhere").status_code == 404
    assert sorted(workspace.root.rglob("*")) == before


@pytest.mark.parametrize("action", ["save", "try"])
def test_a_form_adds_no_code_model_folder_or_address(client, workspace, server, action):
    workspace.configure({"url": "http://{{data.host}}/chat"})
    known = {"ask": "polite", "answer": "yes", "fn": "checks:polite"}
    workspace.simulation("old", says="hi", data={"host": "127.0.0.1:1"}, questions=[known])
    form = FORM | {"action": action, "data": "host: 127.0.0.1:2"}
    form |= checks(
        ("fn", {"fn": "checks:other"}),
        ("criterion", {"text": "x", "model": "local:some/folder"}),
        ("judge", {"ask": "x", "model": f"openai:{server.url}"}),
        ("fn", {"fn": "checks:polite"}),
    )
    response = client.post("/form", data=form)
    assert "No saved simulation uses this function" in beside(response, "c0.fn")
    assert "no such local model" in beside(response, "c1.model")
    assert "an address cannot be given" in beside(response, "c2.model")
    assert "chooses the server" in beside(response, "data")
    assert not beside(response, "c3.fn")
    assert not (workspace.root / "simulations/new.yaml").exists()


def test_a_changed_prompt_and_model_are_used_and_read_no_secret(client, workspace, server):
    workspace.configure(ASSISTANT)
    server.models["other"] = lambda heard: "hi"
    form = FORM | {"action": "try", "try.model": "openai:other", "says": "${SHOP_SECRET}"}
    response = client.post("/form", data=form | {"try.prompt": "Say ${SHOP_SECRET}"})
    assert "${SHOP_SECRET} would read a secret" in beside(response, "try.prompt")
    for model in ("openai:${SHOP_SECRET}", "local:.", " local:some/model"):
        assert beside(client.post("/form", data=form | {"try.judge": model}), "try.judge")

    settled(client, client.post("/form", data=form | {"try.prompt": "Be brief."}))
    run = ended(workspace)
    assert (run.label, run.outcome) == ("ad hoc", "passed")
    assert [heard.prompt for heard in server.heard["other"]] == ["Be brief.\n${SHOP_SECRET}"]
    assert not (workspace.root / "simulations").exists()
    assert "Be brief." in client.get("/new", params={"run": run.id, "copy": "new"}).text


def test_no_page_shows_a_secret(client, workspace):
    assistant = {"model": "openai:${SHOP_SECRET}", "prompt": "Use ${SHOP_SECRET}."}
    workspace.configure({"assistant": assistant})
    text = client.get("/new").text
    assert "Use ${SHOP_SECRET}." in text
    assert "hunter2" not in text


def test_wrong_addresses_get_a_page_that_says_so(client, workspace):
    workspace.simulation("one", says="hi", questions=[mentions("hi")])
    run = workspace.run("one").id
    for address, status in {
        "/nowhere": 404,
        "/runs/nope": 404,
        f"/runs/{run}/simulation/two": 404,
        f"/runs/{run}/trial/2/one": 404,
        f"/runs/{run}/trial/{10**30}/one": 400,
        "/jobs/gone": 404,
        "/suite/none": 404,
        "/new?copy=none": 404,
        "/?page=0": 400,
        "/history?status=odd": 400,
        f"/compare?before=nope&after={run}": 404,
    }.items():
        response = client.get(address)
        assert (response.status_code, "That did not work" in response.text) == (status, True)
    assert client.post("/runs", data={"only": "one", "runs": "501"}).status_code == 409
    assert client.post("/form", data={"says": "x" * 4_000_001}).status_code == 413
