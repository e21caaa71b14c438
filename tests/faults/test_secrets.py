"""A marker is planted in every secret, and whoever gets one says it back in every encoding."""

import base64
import html
import json
import re
import sys
from pathlib import Path
from urllib.parse import quote, quote_plus
from urllib.request import HTTPCookieProcessor, build_opener

import pytest
from aiohttp import web

from sparring.support.secrets import Secrets, credentials_in
from tests.support.loopback import fails, verdict
from tests.support.workspace import mentions

MARK = "zq7marker9xk"
REPORTS = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--markdown", "r.md"]
ENCODINGS = [
    str,
    repr,
    json.dumps,
    html.escape,
    quote,
    quote_plus,
    lambda text: quote(text, safe="").lower() if text.islower() else text,
    lambda text: json.dumps(json.dumps(text)),
    lambda text: text.encode().hex(),
    lambda text: base64.b64encode(f"me:{text}".encode()).decode(),
    lambda text: base64.urlsafe_b64encode(f"{text}!".encode()).decode(),
]


def secret(place):
    return f"{place}+/{MARK}=&'~{place}"


def plain(place):
    return f"{place}-{MARK}-{place}"


def traces_of_the_marker(data):
    raw = MARK.encode()
    shifted = [base64.b64encode(raw[shift : shift + 9]) for shift in range(3)]
    forms = b"|".join(map(re.escape, [raw, raw.hex().encode(), *shifted]))
    return re.findall(b".{0,40}(?:%b).{0,20}" % forms, data, re.DOTALL)


def assert_nothing_leaked(root, *outputs):
    written = [*root.glob("r.*"), *(p for p in root.glob(".sparring/**/*") if p.is_file())]
    for data in (*map(str.encode, outputs), *map(Path.read_bytes, written)):
        assert not traces_of_the_marker(data)


def all_that_it_was_sent(heard):
    request = heard.request
    values = [*request.headers.values(), *request.query.values(), heard.body.get("tenant", "")]
    marked = [value.removeprefix("Bearer ") for value in values if MARK in value]
    assert len(marked) >= 8
    return " ".join([request.raw_path, *(form(value) for value in marked for form in ENCODINGS)])


def talkative_app(heard):
    if "login" in heard.body:
        return {"data": secret("session"), "order": "order-10421042"}
    echo = all_that_it_was_sent(heard)
    if heard.said == "refuse":
        return web.Response(status=401, text=echo.split(" ", heard.body["skip"])[-1])
    if heard.said == "redirect":
        return web.Response(status=302, headers={"Location": f"/in/{plain('query')}"})
    if heard.said == "reshape":
        return {echo: echo}
    calls = [{"name": "log", "args": {plain("query"): [echo]}}]
    return {"reply": f"{echo} order-10421042", "calls": calls}


def talkative_judge(heard):
    key = heard.request.headers["Authorization"]
    if "outage" in heard.prompt:
        return fails(400, message=f"bad request from {key}")(heard)
    return {id_: verdict("yes", plain("query"), why=f"I was sent {key}") for id_ in heard.items}


@pytest.fixture
def played(workspace, server, monkeypatch):
    server.app, server.models["judge"] = talkative_app, talkative_judge
    monkeypatch.setenv("HEADER", secret("header"))
    monkeypatch.setenv("OPENAI_API_KEY", secret("model"))
    workspace.write(".env", f'QUERY={plain("query")}\nBODY="{secret("body")}"\nSET={plain("set")}')
    headers = {
        "Authorization": "Bearer {{saved.session}}",
        "X-Shop": "${HEADER}",
        "X-Functions-Key": secret("literal"),
    }
    app = {
        "url": f"{server.url}/chat?t=${{QUERY}}&api_key={plain('address')}",
        "headers": headers,
        "body": {"messages": "{{messages}}", "tenant": "${BODY}", "skip": "{{data.skip}}"},
        "tool_calls": "calls",
        "setup": [
            {"url": "/chat", "body": {"login": 1}, "save": {"session": "data", "o": "order"}}
        ],
    }
    workspace.configure(app)
    questions = [mentions(word, "no") for word in ("header", "body", "session", "literal")]
    questions += [{"ask": "x", "answer": "no"}, {"ask": "y", "answer": "no", "tool": "log"}]
    for says in ("echo", "outage", "redirect", "reshape"):
        workspace.simulation(says, says=says, questions=questions)
    for skip in (0, 12, 40):
        workspace.simulation(
            f"refuse{skip}", says="refuse", data={"skip": skip}, handoff="expected"
        )
    settings = ["--set", "app.headers.X-A=${SET}", "--set", f"app.headers.Api-Key={plain('flag')}"]
    return workspace.cli(*settings, *REPORTS)


def test_no_command_shows_or_stores_a_secret(workspace, played):
    assert played.code == 1
    stored = (workspace.root / "r.json").read_text()
    for kept in ("${HEADER}", "${saved.session}", "${OPENAI_API_KEY}", "order-10421042"):
        assert kept in stored
    commands = [["show", "last"], ["show", "last", "echo"], ["history"], ["regrade", "last"]]
    outputs = [workspace.cli(*command).text for command in commands]
    assert_nothing_leaked(workspace.root, played.text, *outputs)


def test_no_page_shows_a_secret(workspace, played):
    pytest.importorskip("fastapi")
    with workspace.start("ui", "--port", 0) as ui:
        try:
            pages = crawl(ui.stdout.readline().split()[-1])
        finally:
            ui.terminate()
    assert any("${HEADER}" in page for page in pages)
    assert_nothing_leaked(workspace.root, *pages)


def crawl(address):
    origin, links, pages = "/".join(address.split("/")[:3]), [address], []
    browser = build_opener(HTTPCookieProcessor())
    for link in links:
        with browser.open(link) as response:
            pages.append(response.read().decode(errors="replace"))
        found = re.findall(r'(?:href|hx-get)="(/[^"#]*)', pages[-1])
        links += sorted({origin + html.unescape(path) for path in found} - set(links))
        assert len(links) < 500
    return pages


def test_an_mcp_server_that_prints_its_environment(workspace, monkeypatch):
    pytest.importorskip("mcp")
    monkeypatch.setenv("SHOP", secret("shop"))
    prints = "import os, sys; sys.exit(os.environ['A'] + ' ' + os.environ['STRIPE_KEY'])"
    env = {"A": "${SHOP}", "STRIPE_KEY": secret("stripe")}
    tools = {"command": sys.executable, "args": ["-c", prints], "env": env}
    workspace.configure({"assistant": {"model": "openai:user", "mcp": [tools]}})
    workspace.simulation("a", says="hi", questions=[mentions("x")])
    ran = workspace.cli()
    assert (ran.code, "${SHOP}" in ran.err) == (2, True), ran.text
    assert_nothing_leaked(workspace.root, ran.text)


@pytest.mark.parametrize("kept", [slice(0, 25), slice(-25, None)])
def test_a_quote_that_cuts_a_secret_shows_none_of_it(kept):
    value = "sk-" + "0123456789abcdef" * 3
    quoted = f"the key is {value[kept]}" if kept.start == 0 else f"{value[kept]} is the key"
    assert Secrets([("KEY", value)]).hide(quoted) in ("the key is ${KEY}", "${KEY} is the key")


def test_an_ordinary_word_is_not_taken_for_a_key():
    app = {"url": "http://localhost/?code=en-GB&key=refund", "body": {"output_key": "answer"}}
    assert list(credentials_in(app)) == []
