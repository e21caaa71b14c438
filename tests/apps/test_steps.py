"""`setup` and `teardown`."""

import asyncio

import pytest
from aiohttp import web

from sparring.apps.steps import Steps
from sparring.domain.errors import AppError
from sparring.support.http import new_session
from tests.apps.harness import ROOT, config_of, in_turn, talk, visit

TOKEN = "token-0123456789"
LOG_IN = {"url": "/login", "save": {"token": "auth.token"}}
BEARER = {"Authorization": "Bearer {{saved.token}}", "X-Key": "k"}


async def test_a_form_log_in_is_followed_and_its_cookie_kept(serve):
    welcome = web.Response(status=302, headers={"Location": "/home", "Set-Cookie": "sid=7"})
    app = await serve(in_turn(welcome, "home", lambda request: request.cookies["sid"]))
    (reply,) = await talk({"url": f"{app.url}/chat", "setup": [{"url": "/login", "body": {}}]})
    assert reply.text == "7"
    assert [request.method for request in app.requests] == ["POST", "GET", "POST"]


async def test_the_apps_headers_go_only_to_its_own_server(serve):
    app, other = await serve(in_turn({"auth": {"token": TOKEN}}, "ok", "bye")), await serve("ok")
    teardown = [{"url": "/reset"}, {"url": other.url}]
    await talk({"url": app.url, "headers": BEARER, "setup": [LOG_IN], "teardown": teardown})
    sent = [(r.headers.get("Authorization"), r.headers.get("X-Key")) for r in app.requests]
    assert sent == [(None, "k"), (f"Bearer {TOKEN}", "k"), (f"Bearer {TOKEN}", "k")]
    assert not other.requests[0].headers.keys() & BEARER


async def test_a_saved_token_is_not_in_an_error(serve):
    refused = web.Response(status=401, text=f"bad token {TOKEN}")
    app = await serve(in_turn({"auth": {"token": TOKEN}}, refused))
    (reply,) = await talk({"url": app.url, "headers": BEARER, "setup": [LOG_IN]})
    assert "bad token {{saved.token}}" in reply.error


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda _: web.Response(status=500, text="no database"), "HTTP 500: no database"),
        ({"token": TOKEN}, "nothing at `auth.token` to save; it gave {token: text}"),
        ("welcome", "did not answer in JSON"),
    ],
)
async def test_a_failed_setup_sends_no_message_and_is_still_torn_down(serve, answer, said):
    app = await serve(in_turn(answer, web.Response(status=404)))
    with pytest.raises(AppError, match="setup step 1 failed") as failure:
        await talk({"url": f"{app.url}/chat", "setup": [LOG_IN], "teardown": [{"url": "/reset"}]})
    assert said in str(failure.value)
    assert [request.path for request in app.requests] == ["/login", "/reset"]


async def test_a_failed_teardown_is_an_error_and_the_next_step_still_runs(serve):
    app = await serve(in_turn("ok", web.Response(status=500), "ok"))
    with pytest.raises(AppError, match="teardown step 1 failed"):
        await talk({"url": app.url, "teardown": [{"url": "/a"}, {"url": "/b"}]})
    assert app.requests[-1].path == "/b"


async def test_a_cancelled_trial_is_torn_down(serve):
    app, entered = await serve("ok"), asyncio.Event()

    async def trial(steps):
        async with steps.around(visit()):
            entered.set()
            await asyncio.sleep(60)

    async with new_session() as http:
        config = config_of({"python": "a:b", "teardown": [{"url": app.url + "/{{thread}}"}]})
        task = asyncio.create_task(trial(Steps(config, ROOT, http)))
        await entered.wait()
        task.cancel()
        await asyncio.wait([task])
    assert task.cancelled()
    assert [request.path for request in app.requests] == ["/thread-1"]


async def test_function_steps(serve, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trial_steps.py").write_text(
        "def seed(thread, data): return {'user': f\"{thread} {data['name']}\"}\n"
        "async def wipe(saved): raise KeyError(len(saved))\n"
    )
    app = await serve("ok")
    config = {
        "url": app.url,
        "body": {"q": "{{message}}", "user": "{{saved.user}}"},
        "setup": [{"python": "trial_steps:seed"}],
        "teardown": [{"python": "trial_steps:wipe"}],
    }
    with pytest.raises(AppError, match="trial_steps:wipe raised KeyError: 1"):
        await talk(config, root=tmp_path, data={"name": "Ana"})
    assert app.bodies[0]["user"] == "thread-1 Ana"
