"""`sparring init`: what it writes must load, and must hold a conversation."""

import asyncio

import msgspec
import pytest
from aiohttp import web
from click.testing import CliRunner

from sparring.cli.init import command
from sparring.domain.errors import AppError, SetupError
from sparring.project.config import load_config
from sparring.project.folder import Project
from tests.apps.harness import sse, streaming, talk

GREETING = "Hello, what can you help me with?"


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs the command, and returns the `app` that it wrote."""
    monkeypatch.chdir(tmp_path)

    async def run(*flags, typed=None):
        invoke = CliRunner().invoke
        result = await asyncio.to_thread(invoke, command, flags, typed, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        run.output = result.output
        project = Project(tmp_path)
        assert project.simulation("hello").simulation.says
        return msgspec.to_builtins(load_config(project).config.app)

    return run


ECHOED = [{"role": "user", "content": GREETING}, {"role": "assistant", "content": "Hi."}]
TOKENS = [{"type": "token", "text": t} for t in ("H", "i.")]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Hi.", {"reply": None}),
        ({"id": "a-very-long-identifier", "data": {"answer": "Hi."}}, {"reply": "data.answer"}),
        ({"message": GREETING, "bot_says": "Hi."}, {"reply": "bot_says"}),
        ({"messages": ECHOED}, {"reply": "messages.-1.content"}),
        ([{"recipient_id": "x", "text": "Hi."}], {"reply": "*.text"}),
        ({"choices": [{"message": {"content": "Hi."}}]}, {"reply": "choices.0.message.content"}),
        (
            {"reply": "Hi.", "tool_calls": [], "chatId": 7},
            {"tool_calls": "tool_calls", "thread": "chatId"},
        ),
        (
            streaming(sse({"choices": [{"delta": {"content": "Hi."}}]}, "[DONE]")),
            {"protocol": "openai"},
        ),
        (streaming(sse("H", "i.")), {"protocol": "sse"}),
        (
            streaming(sse({"type": "start", "run": "x"}, *TOKENS, {"type": "done", "text": "Hi."})),
            {"reply": {"path": "text", "where": {"type": "token"}, "until": {"type": "done"}}},
        ),
    ],
)
async def test_one_message_shows_how_to_read_replies(serve, init, answer, found):
    server = await serve(answer)
    app = await init(typed=f"{server.url}\n")
    assert len(server.requests) == 1
    assert {key: app.get(key) for key in found} == found
    assert [reply.text for reply in await talk(app, "a", "b")] == ["Hi.", "Hi."]


@pytest.mark.parametrize(
    ("server", "path", "protocol"),
    [
        *(("ai_sdk", "/api/chat", "vercel"), ("ai_sdk", "/api/v4", "vercel")),
        *(("agents", "/vercel", "vercel"), ("agents", "/agent", "ag-ui")),
        *(
            ("agents", "/a2a", "a2a"),
            ("agents", "/a2a-0.3", "a2a"),
            ("agents", "/a2a-whole", "a2a"),
        ),
        ("agents", "/ask", None),
    ],
)
async def test_real_servers_are_recognised(request, init, server, path, protocol):
    app = await init("--url", request.getfixturevalue(server) + path)
    assert app.get("protocol") == protocol
    assert [bool(reply.text) for reply in await talk(app, "a", "b")] == [True, True]


async def test_a_refusal_in_plain_words_names_the_field(serve, init):
    async def handler(request):
        if "userInput" in await request.json():
            return {"reply": "Hi."}
        return web.json_response({"error": "userInput is required"}, status=400)

    app = await init("--url", (await serve(handler)).url)
    assert app["body"] == {"userInput": "{{message}}"}
    assert "Only a conversation's first message" in init.output


async def test_a_named_stream_still_has_its_reply_worked_out(serve, init):
    server = await serve(streaming(sse(*TOKENS)))
    app = await init("--url", server.url, "--protocol", "sse")
    assert app["reply"] == {"path": "text", "where": {"type": "token"}}


async def test_flags_are_taken_as_given(serve, init):
    server = await serve({"a": "no", "b": "Hi."})
    flags = ["--body", '{"q": "{{message}}", "n": "1", "on": "no"}', "--reply", "b"]
    app = await init("--url", server.url, *flags, "--message", "no: 1")
    assert server.bodies == [{"q": "no: 1", "n": "1", "on": "no"}]
    assert app == {
        "url": server.url,
        "body": {"q": "{{message}}", "n": "1", "on": "no"},
        "reply": "b",
    }


async def test_secrets_go_to_dotenv_which_keeps_what_it_had(serve, init, tmp_path):
    server = await serve(lambda request: f"Hi {request.headers['Authorization']}")
    (tmp_path / ".env").write_text("APP_TOKEN=another")
    headers = {"Authorization": "Bearer canary-1", "X-Api-Key": "canary'2 #\\", "X-Shop": "north"}
    flags = [part for name, value in headers.items() for part in ("-H", f"{name}: {value}")]
    app = await init("--url", f"{server.url}/?key=canary-3", *flags)
    assert (app["headers"], app["url"]) == (headers, f"{server.url}/?key=canary-3")
    written = (tmp_path / "sparring.yaml").read_text()
    assert "canary" not in written + init.output
    assert "north" in written
    assert (tmp_path / ".env").read_text().startswith("APP_TOKEN=another\n")
    assert (tmp_path / ".gitignore").read_text() == ".env\n"


async def test_a_refused_key_is_tried_once_is_not_shown_and_writes_nothing(serve, init, tmp_path):
    server = await serve(lambda r: web.Response(status=401, text=r.headers["X-Token"]))
    with pytest.raises(AppError, match="HTTP 401") as failure:
        await init("--url", server.url, "--header", "X-Token: canary-1")
    assert "canary" not in str(failure.value)
    assert (len(server.requests), list(tmp_path.iterdir())) == (1, [])


async def test_an_app_that_takes_no_usual_form(serve, init):
    server = await serve(lambda _: web.Response(status=400, text="what?"))
    with pytest.raises(AppError, match=r"what\?.*--body"):
        await init("--url", server.url)


async def test_nothing_is_overwritten(init, tmp_path):
    (tmp_path / "simulations").mkdir()
    mine = "says: [mine]\nhandoff: forbidden\n"
    (tmp_path / "simulations/hello.yml").write_text(mine)
    assert await init("--python", "json:dumps") == {"python": "json:dumps"}
    assert [path.read_text() for path in (tmp_path / "simulations").iterdir()] == [mine]
    with pytest.raises(SetupError, match="exists already"):
        await init("--python", "json:loads")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "give --url"),
        (["--url", "nowhere"], "--url: 'nowhere'"),
        (["--url", "localhost:1", "--body", "{q: 1}", "--no-send"], "--body is not JSON"),
        (["--url", "localhost:1", "--body", '{"q": 1}', "--no-send"], "never sends"),
        (["--url", "localhost:1", "--header", "canary", "--no-send"], "a name, a colon"),
        (["--python", "no_such:f"], "cannot import"),
    ],
)
async def test_bad_flags_write_nothing(init, tmp_path, flags, said):
    with pytest.raises(SetupError, match=said):
        await init(*flags)
    assert not list(tmp_path.iterdir())
