"""What every recorder does, on every kind of server, in Python and in Node."""

import asyncio
import sys

import pytest

from sparring.domain.errors import AppError, ModelError
from sparring.domain.ports import Ruling
from sparring.domain.transcript import Event
from sparring.trace import ticket
from sparring.trace.servers import HEADER
from tests.recorder.harness import KEY, Gate, gunicorn, node, serving, uvicorn

SERVERS = {
    "fastapi": lambda: uvicorn("on_fastapi:app"),
    "flask": lambda: gunicorn("on_flask:app"),
    "django-wsgi": lambda: gunicorn("on_django:wsgi"),
    "django-asgi": lambda: uvicorn("on_django:asgi"),
    "asgi": lambda: [*uvicorn("on_nothing:asgi"), "--no-proxy-headers"],
    "uvicorn": lambda: uvicorn("on_nothing:bare_asgi"),
    "wsgiref": lambda: [sys.executable, "on_nothing.py", "{fd}"],
    "wsgi": lambda: gunicorn("on_nothing:wsgi"),
    "express": lambda: node("on-express.mjs"),
    "node-http": lambda: node("on-http.cjs"),
}
REFUND = [("tool", "issueRefund"), ("write", "refunds")]
FIND = [("tool", "findOrder"), ("read", "orders")]


@pytest.fixture(scope="module", params=SERVERS)
def url(request, tmp_path_factory):
    with serving(SERVERS[request.param](), tmp_path_factory.mktemp("home")) as url:
        yield url


async def test_a_probe_lists_the_tools(app):
    specs = {spec.name: spec for spec in await app.recorder.probe(app.knock)}
    assert specs.keys() == {"issueRefund", "findOrder"}
    assert specs["issueRefund"].description == "Refund an order."
    assert specs["issueRefund"].parameters == {
        "type": "object",
        "properties": {"order": {"type": "string"}, "amount": {"type": "number"}},
        "required": ["order"],
    }


@pytest.mark.parametrize("path", ["/", "/stream"])
async def test_events_come_in_order(app, path):
    order = "café 👟\n\u2028\\ud800"
    played = await app.play("find", "warn", "refund", "log", "fail", order=order, turn=3, path=path)
    assert played.observed.events == (
        Event(3, "tool", "findOrder", {"order": order, "wait": 0}, {"id": order}),
        Event(3, "read", "orders", {"id": order}),
        Event(3, "tool", "issueRefund", {"order": order, "amount": 89}, {"refunded": order}),
        Event(3, "write", "refunds"),
        Event(3, "error", f"no stock for {order}"),
        Event(3, "error", order),
    )
    assert played.observed.coverage.sees("tool", "issueRefund")


async def test_coverage_is_what_is_wrapped_or_declared(app):
    played = await app.play()
    coverage = played.observed.coverage
    assert played.seen == []
    assert coverage.kinds == ("error",)
    assert set(coverage.named) == {*REFUND, *FIND, ("write", "")}


async def test_a_tool_that_throws_is_recorded_and_still_throws(app):
    played = await app.play("find", order="broken")
    assert played.results == [{"threw": "no such order"}]
    assert played.observed.events[0].error.endswith("Error: no such order")


async def test_an_unhandled_error_is_recorded_once(app):
    played = await app.play("refund", "crash")
    assert played.status == 500
    assert played.seen[:2] == REFUND
    assert ["burnt down" in name for _, name in played.seen[2:]] == [True]


@pytest.mark.parametrize(
    ("step", "seen"), [("pool", REFUND), ("outlast", FIND), ("background", REFUND)]
)
async def test_work_that_the_request_hands_on_is_seen(app, step, seen):
    played = await app.play(step)
    assert played.seen == seen
    assert played.observed.events[0].result
    assert played.observed.coverage.sees(*seen[0])


async def test_200_turns_at_once_keep_their_own_events(app):
    turns = await asyncio.gather(*(app.play("find", "pool", order=str(n)) for n in range(200)))
    for n, played in enumerate(turns):
        assert played.seen == FIND + REFUND
        assert {e.args["order"] for e in played.observed.events if e.kind == "tool"} == {str(n)}
        assert played.observed.coverage.sees("tool", "issueRefund")


async def test_a_call_that_lost_its_request_voids_coverage(app):
    played = await app.play("queue")
    assert played.results == [{"refunded": "1042"}]
    assert played.seen == []
    assert not played.observed.coverage.sees("tool", "issueRefund")
    assert "issueRefund came from outside any request" in played.observed.coverage.gap


async def test_a_request_sent_again_within_its_turn_is_watched(app):
    watch = app.recorder.watch(1, None)
    await app.post("find", headers=watch.headers)
    await app.post("refund", headers=watch.headers)
    watch.replied()
    observed = await watch.collect()
    assert [(event.kind, event.name) for event in observed.events] == FIND + REFUND
    assert observed.coverage.sees("tool", "issueRefund")


def forged(text):
    return ticket.write_ticket(b"another key", ticket.read_ticket(KEY.encode(), text))


def expired(text):
    body = text.rsplit(";", 2)[0] + ";1"
    return f"{body};{ticket.sign(KEY.encode(), body)}"


@pytest.mark.parametrize("spoil", [forged, expired, lambda text: text[:-1], lambda _: "v1;;é"])
async def test_a_bad_ticket_is_an_ordinary_request(app, spoil):
    watch = app.recorder.watch(1, None)
    answer = await app.post("refund", headers={HEADER: spoil(watch.headers[HEADER])})
    watch.replied()
    assert answer == (200, [{"refunded": "1042"}])
    assert not (observed := await watch.collect()).events and not observed.coverage.kinds


async def test_a_replayed_ticket_records_nothing(app):
    watch = app.recorder.watch(1, None)
    await app.post("find", headers=watch.headers)
    watch.replied()
    assert await app.post("refund", headers=watch.headers) == (200, [{"refunded": "1042"}])
    assert [event.name for event in (await watch.collect()).events] == ["findOrder", "orders"]


async def test_the_app_goes_on_when_sparring_hangs_up(app, order, release):
    watch = app.recorder.watch(1, None)
    request = await app.held(watch, "refund", "find", order=order)
    watch.close()
    release()
    assert await request == (200, [None, {"refunded": order}, {"id": order}])


# From here on the app has been sandboxed, and so refuses calls that come from nowhere.


@pytest.mark.parametrize("path", ["/", "/stream"])
async def test_the_sandbox_answers_for_tools(app, order, path):
    gate = Gate(findOrder=Ruling("fixed", {"id": "fixed"}))
    played = await app.play("pool", "find", gate=gate, order=order, path=path)
    args = {"order": order, "amount": 89}
    assert played.results == [{"made": args}, {"id": "fixed"}]
    assert played.observed.events == (
        Event(1, "tool", "issueRefund", args, {"made": args}, True, "fabricated"),
        Event(1, "tool", "findOrder", {"order": order, "wait": 0}, {"id": "fixed"}, False, "fixed"),
    )
    assert gate.asked[0][0].description == "Refund an order."
    assert order not in (await app.state())["real"]


async def test_real_and_refused_calls(app, order):
    gate = Gate(findOrder=Ruling("real"), issueRefund=Ruling("refused", error="not allowed"))
    played = await app.play("find", "refund", gate=gate, order=order)
    assert played.results == [{"id": order}, {"refused": "not allowed"}]
    assert [(e.source, e.result, e.error) for e in played.observed.events if e.kind == "tool"] == [
        ("real", {"id": order}, None),
        ("refused", None, "not allowed"),
    ]
    assert gate.learnt == [("findOrder", {"order": order, "wait": 0}, {"id": order})]


async def test_a_failing_sandbox_never_falls_back_to_the_real_tool(app, order, release):
    await app.play("refund", gate=Gate(issueRefund=ModelError("down")), order=order)
    watch = app.recorder.watch(1, Gate())
    request = await app.held(watch, "refund", order=order)
    watch.close()
    await asyncio.wait(watch.readers)
    release()
    await request
    state = await app.state()
    assert state["refused"].count(order) == 2 and order not in state["real"]


@pytest.mark.parametrize("spoil", [forged, expired])
async def test_a_bad_ticket_cannot_ask_for_the_sandbox(app, order, spoil):
    watch = app.recorder.watch(1, gate := Gate())
    status, _ = await app.post(
        "refund", order=order, headers={HEADER: spoil(watch.headers[HEADER])}
    )
    watch.replied()
    assert status == 403 and not gate.asked and order not in (await app.state())["real"]
    with pytest.raises(AppError, match="no recorder took up turn 1"):
        await watch.collect()


async def test_other_users_keep_real_tools_during_a_sandboxed_turn(app, order, release):
    watch = app.recorder.watch(1, Gate())
    request = await app.held(watch, order=order)
    assert await app.post("pool", "log") == (200, [{"refunded": "1042"}, None])
    release()
    await request
    watch.replied()
    observed = await watch.collect()
    assert observed.events == ()
    assert observed.coverage.sees("tool", "issueRefund") and observed.coverage.sees("error")


async def test_a_lost_call_is_refused_and_stops_a_sandboxed_trial(app, order):
    with pytest.raises(AppError, match="issueRefund came from outside any request"):
        await app.play("queue", gate=Gate(), order=order)
    state = await app.state()
    assert order in state["refused"] and order not in state["real"]


async def test_a_call_after_a_sandboxed_turn_never_runs(app, order, release):
    watch = app.recorder.watch(1, Gate(issueRefund=Ruling("refused", error="too early")))
    await app.post("straggle", order=order, headers=watch.headers)
    watch.close()
    release()
    await app.until_refused(order)
    await app.post("queue", order=order)
    assert order not in (await app.state())["real"]
