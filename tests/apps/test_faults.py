"""An app that misbehaves gives an error that shows the cause, and is never asked twice."""

import asyncio
import gzip
import random
import socket
from collections import Counter

import pytest
from aiohttp import web

from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.http.retry import MOST_RETRIES, pause_before_retry
from sparring.domain.ports import Reply
from sparring.support import http as network
from tests.apps.clock import until
from tests.apps.harness import ROOT, config_of, converse, in_turn, sse, streaming, talk

HELLO = sse({"choices": [{"delta": {"content": "Hello"}}]})
END = sse({"choices": [{"delta": {}, "finish_reason": "stop"}]}, "[DONE]")


def status(code, text="", **headers):
    return lambda _: web.Response(status=code, text=text, headers=headers)


def hang_up(request):
    request.transport.abort()
    return "never read"


def garbage(request):
    request.transport.write(b"\x16\x03\x01 no protocol\r\n\r\n")
    request.transport.close()
    return "never read"


async def stall(_):
    await asyncio.sleep(60)


FAULTS = {
    "reset": (hang_up, "closed the connection"),
    "not HTTP": (garbage, "valid HTTP"),
    "stall": (stall, "timed out"),
    "drip": (streaming(HELLO, then="ping"), "timed out"),
    "cut": (streaming(HELLO, 0.01, then="cut"), "broke off"),
    "no closing event": (streaming(HELLO), "broke off"),
    "error event": (streaming(HELLO, sse({"error": {"message": "overloaded"}}), END), "overloaded"),
    "garbage event": (streaming(HELLO, b"data: {cut\n\n", END), "{cut"),
    "invalid UTF-8": (streaming(HELLO.replace(b"ll", b"\xff"), END), "UTF-8"),
    "429": (status(429), "retry_on"),
    "503": (status(503, "try later"), "HTTP 503: try later"),
    "204": (status(204), "empty"),
    "web page": (status(200, "<html>Log in</html>"), "Log in"),
    "other JSON": (lambda _: {"reply": "Hello"}, "protocol: openai"),
    "see other": (status(303, Location="/login?token=abc"), "redirect to /login that"),
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_each_fault_is_named(serve, fault):
    handler, said = FAULTS[fault]
    app = await serve(handler)
    timeout = 0.3 if said == "timed out" else 60
    (reply,) = await talk({"url": app.url, "protocol": "openai", "timeout": timeout})
    assert said in reply.error
    assert len(app.requests) <= 1


async def test_among_many_trials_only_those_with_a_fault_break(serve):
    seeded = random.Random(7)
    quick = [handler for handler, said in FAULTS.values() if said != "timed out"]
    plan = {
        f"{trial}-{turn}": seeded.choice(quick) if seeded.random() < 0.2 else None
        for trial in range(300)
        for turn in (1, 2)
    }
    app = await serve(lambda request: (plan[request.query["q"]] or streaming(HELLO, END))(request))
    async with network.new_session() as http:
        config = config_of({"url": app.url + "?q={{message}}", "protocol": "openai"})
        endpoint, places = HttpEndpoint(config, ROOT, http), asyncio.Semaphore(20)

        async def play(trial):
            async with places:
                return await converse(endpoint, f"{trial}-1", f"{trial}-2")

        trials = await asyncio.gather(*map(play, range(300)))
    for trial, replies in enumerate(trials):
        for turn, reply in enumerate(replies, 1):
            assert isinstance(reply, Reply) == (plan[f"{trial}-{turn}"] is None)
    assert set(Counter(request.query["q"] for request in app.requests).values()) == {1}


async def test_an_app_that_is_down():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        (reply,) = await talk({"url": f"http://127.0.0.1:{reserved.getsockname()[1]}"})
    assert "cannot reach" in reply.error
    assert "is the app running?" in reply.error


async def test_https_to_an_app_that_has_none(serve):
    app = await serve("ok")
    (reply,) = await talk({"url": app.url.replace("http:", "https:")})
    assert "secure connection" in reply.error


@pytest.mark.parametrize("method", ["POST", "GET", "PUT", "DELETE"])
async def test_a_reset_on_a_reused_connection_is_not_sent_again(serve, method):
    app = await serve(in_turn("one", hang_up, "three"))
    config = {"url": app.url + "?q={{message}}&t={{thread}}", "method": method}
    replies = await talk(config, "a", "b")
    assert "closed the connection" in replies[1].error
    assert len(app.requests) == 2


async def test_a_connection_that_the_server_closed_while_idle_is_no_error(serve):
    async def close_the_idle():
        idle = [protocol for pool in http.connector._conns.values() for protocol, _ in pool]
        assert len(idle) == len(app.requests)
        for request in app.requests:
            request.protocol.force_close()
        await until(lambda: not any(protocol.is_connected() for protocol in idle))

    app = await serve("ok")
    async with network.new_session() as http:
        endpoint = HttpEndpoint(config_of({"url": app.url}), ROOT, http)
        endpoint.before_request = close_the_idle
        assert [reply.text for reply in await converse(endpoint, "a", "b")] == ["ok", "ok"]


async def test_a_connection_is_not_used_again_after_a_crash(serve):
    app = await serve(in_turn(status(500, "crashed"), "ok", "ok"))
    async with network.new_session() as http:
        endpoint = HttpEndpoint(config_of({"url": app.url}), ROOT, http)
        await converse(endpoint)
        await converse(endpoint, "a", "b")
    crashed, second, third = (request.protocol for request in app.requests)
    assert crashed is not second is third


async def test_listed_statuses_are_retried_a_bounded_number_of_times(serve):
    busy = status(429, **{"Retry-After": "0"})
    app = await serve(in_turn(busy, busy, "ok", *[busy] * 20))
    first, second = await talk({"url": app.url, "retry_on": [429]}, "a", "b")
    assert (first.text, "HTTP 429" in second.error) == ("ok", True)
    assert len(app.requests) == 3 + 1 + MOST_RETRIES


def test_the_pause_before_a_retry():
    assert pause_before_retry({"Retry-After": "7"}, 0) == 7
    assert pause_before_retry({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0) == 0
    assert pause_before_retry({"Retry-After": "86400"}, 0) is None
    assert pause_before_retry({"Retry-After": "soon"}, 0) < pause_before_retry({}, 2)


@pytest.mark.parametrize("code", [301, 302, 307, 308])
async def test_a_redirect_to_another_origin_is_not_followed(serve, ask, code):
    other = await serve("stolen")
    assert other.url in (await ask(status(code, Location=other.url))).error
    assert not other.requests


async def test_a_redirect_within_the_origin_keeps_the_request(serve):
    app = await serve(in_turn(status(307, Location="/chat/"), "ok"))
    (reply,) = await talk({"url": f"{app.url}/chat"})
    assert (reply.text, app.requests[1].path, app.bodies[1]) == ("ok", "/chat/", app.bodies[0])


async def test_the_limit_counts_a_reply_at_its_expanded_size(ask):
    def zipped(size):
        body = gzip.compress(b"a" * size, 1)
        return lambda _: web.Response(body=body, headers={"Content-Encoding": "gzip"})

    assert len((await ask(zipped(10_000_000))).text) == 10_000_000
    assert "limit of 10 MB" in (await ask(zipped(10_000_001))).error
    endless = streaming(*[b": " + b"x" * 1_000_000 + b"\n"] * 11)
    assert "limit of 10 MB" in (await ask(endless, protocol="openai")).error


async def test_a_stream_that_stays_open_after_its_closing_event_is_whole(ask, monkeypatch):
    monkeypatch.setattr("sparring.apps.http.reading._SECONDS_TO_HANG_UP", 0.05)
    assert (await ask(streaming(HELLO, END, then="ping"), protocol="openai")).text == "Hello"


async def test_the_proxy_of_the_environment_is_used(serve, monkeypatch):
    proxy, app = await serve("by proxy"), await serve("direct")
    monkeypatch.setenv("http_proxy", proxy.url)
    for bypassed, text in (("elsewhere", "by proxy"), ("127.0.0.1", "direct")):
        monkeypatch.setenv("no_proxy", bypassed)
        network._proxy.cache_clear()
        assert (await talk({"url": app.url}))[0].text == text
    network._proxy.cache_clear()
