"""What an app is sent."""

import asyncio
import json
import random
import time
from urllib.parse import parse_qs, unquote

import pytest
from aiohttp import web

from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.http.rate import seconds_between
from sparring.domain.errors import AppError
from sparring.support.http import new_session
from tests.apps.clock import skip_ahead
from tests.apps.harness import ROOT, config_of, converse, in_turn, talk, visit

AWKWARD = [
    '"',
    "\\",
    "\n",
    "\r",
    "{{thread}}",
    "${HOME}",
    "{#",
    "é",
    "👟",
    "/",
    "..",
    "?",
    "&",
    "%41",
    "+",
    " ",
    "#",
]


async def test_the_default_body_is_the_whole_conversation(serve):
    app = await serve("Hi.")
    await talk({"url": app.url}, "one", "two")
    assert app.bodies[1] == {
        "messages": [
            {"role": "user", "content": "one"},
            {"role": "assistant", "content": "Hi."},
            {"role": "user", "content": "two"},
        ]
    }


async def test_a_whole_placeholder_keeps_its_type(serve):
    app = await serve("ok")
    body = {
        "q": "{{ message }}",
        "who": "{{data}}",
        "n": "{{data.cart.0}}",
        "at": ["{{page}}"],
        "line": "{{data.name}} has {{data.cart}}",
        "absent": "{{data.tier}}",
        "fixed": 1.5,
        "id": "{{uuid}}",
        "mcp": "{{mcp_url}}",
    }
    data, headers = {"name": "Ana", "cart": [7]}, {"X-Id": "{{uuid}}", "X-Cart": "{{data.cart.0}}"}
    config = {"url": app.url, "body": body, "headers": headers}
    await talk(config, "a", "b", data=data, page="/p", mcp_url="http://m")
    first, second = app.bodies
    assert first.pop("id") == app.requests[0].headers["X-Id"] != second["id"]
    assert app.requests[0].headers["X-Cart"] == "7"
    assert first == {
        "q": "a",
        "who": data,
        "n": 7,
        "at": ["/p"],
        "line": "Ana has [7]",
        "fixed": 1.5,
        "mcp": "http://m",
    }


async def test_what_a_user_says_arrives_as_those_very_characters(serve):
    app, seeded = await serve("ok"), random.Random(1)
    says = ["..", *("x" + "".join(seeded.choices(AWKWARD, k=6)) + "x" for _ in range(40))]
    config = {
        "url": app.url + "/café/{{message}}/end?q={{message}}&t={{thread}}",
        "headers": {"X-Said": "{{message}}"},
        "body": {"whole": "{{message}}", "within": "<{{message}}>"},
    }
    await talk(config, *says)
    for said, request, body in zip(says, app.requests, app.bodies, strict=True):
        path, query = request.raw_path.split("?")
        assert [unquote(part) for part in path.split("/")] == ["", "café", said, "end"]
        assert parse_qs(query) == {"q": [said], "t": ["thread-1"]}
        assert request.headers["X-Said"] == said.replace("\n", "%0A").replace("\r", "%0D")
        assert body == {"whole": said, "within": f"<{said}>"}


async def test_missing_data_within_text_is_an_error_and_nothing_is_sent(serve):
    app = await serve("ok")
    (reply,) = await talk({"url": app.url, "body": {"q": "{{data.name}}: {{message}}"}})
    assert "{{data.name}} has no value" in reply.error
    assert not app.requests


@pytest.mark.parametrize(
    ("settings", "query", "content_type", "raw"),
    [
        ({"method": "GET", "body": {"q": "{{message}}"}}, {"q": "a&b"}, None, b""),
        ({"body": "{{message}}"}, {}, "text/plain; charset=utf-8", b"a&b"),
        ({"body": '{"q": "{{message}}"}'}, {}, "application/json", b'{"q":"a&b"}'),
        (
            {
                "body": {"q": "{{message}}"},
                "headers": {"content-type": "application/x-www-form-urlencoded"},
            },
            {},
            "application/x-www-form-urlencoded",
            b"q=a%26b",
        ),
    ],
)
async def test_forms_of_body(serve, settings, query, content_type, raw):
    app = await serve("ok")
    await talk({"url": app.url, **settings}, "a&b")
    (request,) = app.requests
    assert dict(request.query) == query
    assert (request.headers.get("Content-Type"), app.raw_bodies[0]) == (content_type, raw)


@pytest.mark.parametrize(
    ("settings", "carries"),
    [
        ({}, True),
        ({"body": {"q": "{{message}}"}}, False),
        ({"url": "http://a/?q={{message}}", "method": "GET"}, False),
        ({"body": {"q": "{{message}}"}, "headers": {"X-Thread": "{{thread}}"}}, True),
        ({"body": {"q": "{{message}}"}, "first_body": {"m": "{{messages}}"}}, False),
        ({"protocol": "a2a"}, True),
        ({"protocol": "openai", "body": {"prompt": "{{message}}"}}, False),
    ],
)
def test_whether_history_is_carried(settings, carries):
    endpoint = HttpEndpoint(config_of({"url": "http://a/", **settings}), ROOT, None)
    assert endpoint.carries_history is carries


async def test_an_id_that_the_app_issues_is_left_out_until_it_comes(serve):
    app = await serve({"reply": "ok", "chat": {"id": 41}})
    config = {
        "url": app.url + "/chats/{{thread}}?c={{thread}}&v=1",
        "headers": {"X-Chat": "chat {{thread}}"},
        "first_body": {"start": "{{message}}", "chat": "{{thread}}"},
        "body": {"next": "{{message}}", "chat": "{{thread}}"},
        "thread": "chat.id",
        "reply": "reply",
    }
    await talk(config, "a", "b")
    assert app.bodies == [{"start": "a"}, {"next": "b", "chat": 41}]
    assert [r.path_qs for r in app.requests] == ["/chats?v=1", "/chats/41?c=41&v=1"]
    assert [r.headers.get("X-Chat") for r in app.requests] == [None, "chat 41"]


async def test_a_conversation_does_not_silently_restart_when_no_id_comes(serve):
    app = await serve({"reply": "ok"})
    body = {"q": "{{message}}", "id": "{{thread}}"}
    replies = await talk({"url": app.url, "body": body, "thread": "id", "reply": "reply"}, "a", "b")
    assert "no reply had an id at `id`" in replies[1].error
    assert len(app.requests) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(("flags", "as_set"), [("", "s=a/b=="), ("; Secure", r's="a\054 b"')])
async def test_each_trial_has_its_own_cookies(serve, host, flags, as_set):
    def count(request):
        seen = int(request.cookies.get("n", 0)) + 1
        text = f"{seen} {request.cookies['mine']} {as_set in request.headers['Cookie']}"
        cookies = [("Set-Cookie", f"n={seen}; Path=/{flags}"), ("Set-Cookie", as_set)]
        return web.Response(text=text, headers=cookies)

    app = await serve(count)
    config = config_of({"url": app.url.replace("127.0.0.1", host), "headers": {"Cookie": "mine=x"}})
    async with new_session() as http:
        endpoint = HttpEndpoint(config, ROOT, http)
        trials = await asyncio.gather(*(converse(endpoint, "a", "b", "c") for _ in range(3)))
    for replies in trials:
        assert [reply.text for reply in replies] == ["1 x False", "2 x True", "3 x True"]


@pytest.mark.parametrize(
    ("rate", "seconds"), [("30/min", 2), ("5/s", 0.2), ("5/10s", 2), ("2 per Hours", 1800)]
)
def test_rates(rate, seconds):
    assert seconds_between(rate) == seconds


async def test_a_wait_for_the_rate_is_outside_the_timeout(serve):
    async def long_wait():
        skip_ahead(100)
        await asyncio.sleep(0)

    app = await serve("ok")
    async with new_session() as http:
        endpoint = HttpEndpoint(config_of({"url": app.url, "timeout": 60}), ROOT, http)
        endpoint.before_request = long_wait
        assert (await converse(endpoint))[0].text == "ok"


async def test_the_rate_holds_across_trials(serve):
    app = await serve("ok")
    async with new_session() as http:
        config = config_of({"url": app.url, "rate": "20/s"})
        endpoint, began = HttpEndpoint(config, ROOT, http), time.monotonic()
        trials = await asyncio.gather(*(converse(endpoint) for _ in range(8)))
    assert time.monotonic() - began >= 0.35
    assert [replies[0].text for replies in trials] == ["ok"] * 8


async def test_a_protocols_body_takes_extra_fields_and_the_users_headers_win(serve):
    app = await serve(in_turn(web.Response(status=500)))
    extra = {"params": {"metadata": "{{data}}"}}
    config = {"url": app.url, "protocol": "a2a", "extra_body": extra, "headers": {"accept": "*/*"}}
    await talk(config, data={"tier": "gold"})
    assert json.loads(app.raw_bodies[0])["params"].keys() == {"message", "metadata"}
    assert app.requests[0].headers.getall("Accept") == ["*/*"]


async def test_a_knock_is_one_options_with_both_sets_of_headers(serve):
    app = await serve(lambda _: web.Response(status=405))
    headers = {"X-Key": "k", "Authorization": "Bearer {{saved.token}}"}
    async with new_session() as http:
        endpoint = HttpEndpoint(config_of({"url": app.url, "headers": headers}), ROOT, http)
        await endpoint.knock(visit(), {"X-Ticket": "t"})
        (request,) = app.requests
        assert request.method == "OPTIONS"
        assert (request.headers["X-Key"], request.headers["X-Ticket"]) == ("k", "t")
        await app.stop()
        with pytest.raises(AppError, match=r"cannot reach|closed the connection"):
            await endpoint.knock(visit(), {})
