"""A Python function as the app."""

import asyncio
import sys
import textwrap
import threading
import uuid
from pathlib import Path

import pytest

import sparring
from sparring.apps.function import FunctionEndpoint
from sparring.domain.config.app import AppConfig
from sparring.domain.errors import AppError, SetupError
from sparring.domain.ports import BrokenReply, Ruling, Visit
from sparring.domain.transcript import NOTHING_OBSERVED, Event, Message
from sparring.domain.usage import Meter
from sparring.trace.scope import Apart
from tests.apps.clock import skip_ahead, until
from tests.recorder.harness import Gate

pytestmark = pytest.mark.usefixtures("fresh_recorder")

SHOP = """
import asyncio, logging, queue, threading, time, sparring
real = []

@sparring.tool
def refund(order: str) -> dict:
    "Refund an order."
    real.append(order)
    sparring.wrote("refunds")
    return {"ok": order}
"""


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def make(source, prelude="", **config):
        name = f"bot_{uuid.uuid4().hex}"
        (tmp_path / f"{name}.py").write_text(prelude + textwrap.dedent(source))
        return FunctionEndpoint(AppConfig(python=f"{name}:reply", **config), tmp_path)

    return make


def real_calls(endpoint):
    return sys.modules[endpoint.function.__module__].real


async def say(endpoint, text="hi", **visit):
    async with endpoint.connect(Visit(thread="t1", meter=Meter(), **visit)) as line:
        return await line.send([Message("user", text)], 1, {})


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_it_gets_the_history_and_what_it_declares(make, kind):
    endpoint = make(
        f"{kind} reply(messages, page, *, thread): return repr((messages, thread, page))"
    )
    async with endpoint.connect(Visit(thread="t1", meter=Meter(), page="/cart")) as line:
        reply = await line.send([Message("user", "a"), Message("app", "b")], 2, {})
    history = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    assert reply.text == repr((history, "t1", "/cart"))
    assert reply.observed == NOTHING_OBSERVED
    assert not endpoint.uses_mcp_url


async def test_mcp_url_is_given_when_declared(make):
    endpoint = make("def reply(history, mcp_url): return mcp_url")
    assert endpoint.uses_mcp_url
    assert (await say(endpoint, mcp_url="the address")).text == "the address"


async def test_data_lasts_for_one_trial(make):
    endpoint = make("def reply(messages, data): data['seen'].append(1); return str(data['seen'])")
    data = {"seen": []}
    for _ in range(2):
        async with endpoint.connect(Visit(thread="t", meter=Meter(), data=data)) as line:
            texts = [(await line.send([Message("user", "a")], n, {})).text for n in (1, 2)]
        assert texts == ["[1]", "[1, 1]"]


@pytest.mark.parametrize("parameters", ["", "messages, customer", "thread", "*, history"])
def test_a_wrong_signature_is_refused(make, parameters):
    with pytest.raises(SetupError, match=r"cannot be called as an app.*it takes `messages`"):
        make(f"def reply({parameters}): return 'x'")


def test_a_wrong_name_is_refused(make):
    with pytest.raises(SetupError, match="did you mean 'replies'"):
        make("def replies(messages): return 'x'")


async def test_messages_show_every_call_even_after_the_whole_history(make):
    endpoint = make("""
        def reply(messages):
            call = {"id": "1", "function": {"name": "find", "arguments": '{"id": 7}'}}
            return [
                {"role": "assistant", "content": "An earlier reply."},
                *messages,
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": "found"},
                {"role": "assistant", "content": "Here it is."},
            ]
    """)
    reply = await say(endpoint)
    assert reply.text == "Here it is."
    assert reply.observed.events == (Event(1, "tool", "find", {"id": 7}, "found"),)
    assert reply.observed.coverage.sees("tool", "anything")


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise KeyError('order')", "raised KeyError: 'order' (bot_"),
        ("raise TimeoutError('db')", "raised TimeoutError: db"),
        ("raise SystemExit(4)", "SystemExit: 4"),
        ("raise asyncio.CancelledError", "raised CancelledError"),
        ("return None", "returned None"),
        ("return {'reply': 'x'}", "returned a dict"),
        ("return [{'role': 'assistant', 'content': 5}]", "content must be text"),
        ("return 'x' * 10_000_001", "limit of 10 MB"),
    ],
)
async def test_a_failure_shows_its_cause(make, kind, body, cause):
    reply = await say(make(f"import asyncio\n{kind} reply(messages): {body}"))
    assert isinstance(reply, BrokenReply) and cause in reply.error


@pytest.mark.parametrize(
    "source",
    [
        "def reply(messages): refund('1'); real.append('done'); over.wait(60)",
        "async def reply(messages): refund('1'); real.append('done'); await asyncio.Event().wait()",
    ],
)
async def test_a_timeout_keeps_the_events_and_vouches_for_nothing(make, source):
    endpoint = make(source, SHOP + "over = threading.Event()\n", timeout=100)
    turn = asyncio.create_task(say(endpoint))
    await until(lambda: "done" in real_calls(endpoint))
    skip_ahead(100)
    reply = await turn
    endpoint.function.__globals__["over"].set()
    assert "timed out after 100 s" in reply.error
    assert [event.name for event in reply.observed.events] == ["refund", "refunds"]
    assert not reply.observed.coverage.sees("tool", "refund")


CALLERS = [
    "def reply(messages): return str(refund(messages[-1]['content']))",
    "async def reply(messages): return str(refund(messages[-1]['content']))",
    """
    async def reply(messages):
        loop = asyncio.get_running_loop()
        return str(await loop.run_in_executor(None, refund, messages[-1]['content']))
    """,
]


@pytest.mark.parametrize("source", CALLERS)
async def test_200_trials_at_once_keep_their_own_events(make, source):
    endpoint = make(source, SHOP)
    replies = await asyncio.gather(*(say(endpoint, str(n)) for n in range(200)))
    for n, reply in enumerate(replies):
        call = Event(1, "tool", "refund", {"order": str(n)}, {"ok": str(n)})
        assert reply.observed.events == (call, Event(1, "write", "refunds"))
        assert reply.observed.coverage.sees("tool", "refund")
        assert not reply.observed.coverage.sees("tool", "unwrapped")


@pytest.mark.parametrize("source", CALLERS)
async def test_the_sandbox_answers_for_tools(make, source):
    endpoint = make(source, SHOP)
    assert [(t.name, t.description) for t in endpoint.wrapped_tools] == [
        ("refund", "Refund an order.")
    ]
    reply = await say(endpoint, gate=Gate({"ok": "made"}))
    assert reply.text == "{'ok': 'made'}" and reply.observed.events[0].fabricated
    refused = await say(endpoint, gate=Gate(refund=Ruling("refused", error="not allowed")))
    assert "not allowed" in refused.error and refused.observed.events[0].source == "refused"
    assert real_calls(endpoint) == []
    assert sys.modules[endpoint.function.__module__].refund("after the run") == {
        "ok": "after the run"
    }


async def test_an_async_tool_is_sandboxed_on_the_callers_loop(make):
    endpoint = make("""
        import asyncio, sparring
        @sparring.tool
        async def find(order): raise AssertionError
        async def reply(messages): return f"{await find(1)} {id(asyncio.get_running_loop())}"
    """)
    handed_over = FunctionEndpoint(AppConfig(), Path(), endpoint.function)
    reply = await say(handed_over, gate=Gate("made"))
    assert reply.text == f"made {id(asyncio.get_running_loop())}"


async def test_a_lost_call_stops_a_sandboxed_trial(make):
    source = """
        jobs, done = queue.Queue(), queue.Queue()
        def work():
            try: refund(jobs.get())
            except RuntimeError: pass
            done.put("sorry")
        threading.Thread(target=work, daemon=True).start()
        def reply(messages): jobs.put("1"); return done.get()
    """
    endpoint = make(source, SHOP)
    with pytest.raises(AppError, match="refund came from outside any request"):
        await say(endpoint, gate=Gate())
    assert real_calls(endpoint) == []


async def test_bare_record_sees_logged_errors_and_says_what_it_cannot(make):
    endpoint = make("""
        import logging, sparring
        sparring.record()
        log = logging.getLogger("quiet")
        log.propagate = False
        def reply(messages):
            try: 1 / 0
            except ZeroDivisionError: log.exception("no price for %s", "boots")
            return "sorry"
    """)
    observed = (await say(endpoint)).observed
    name = "no price for boots (ZeroDivisionError: division by zero)"
    assert observed.events == (Event(1, "error", name),)
    assert (observed.coverage.kinds, observed.coverage.named) == (("error",), ())
    assert (
        "only logged errors" in observed.coverage.gap and "@sparring.tool" in observed.coverage.gap
    )


def test_a_mark_that_first_runs_in_turn_2_was_watched_in_turn_1(workspace):
    def reply(messages):
        if len(messages) > 1:
            sparring.wrote("refunds")
        return "Done."

    asked = {"ask": "did it refund at once", "answer": "no", "wrote": "refunds", "within": 1}
    workspace.simulation("one", says=["a", "b"], questions=[asked])
    assert workspace.run(app=reply).simulations[0].trials[0].findings[0].answer == "no"


def test_a_call_between_turns_never_becomes_a_no(workspace):
    class Worker(threading.Thread):
        def run(self):
            go.wait(60)
            refund()

    def reply(messages):
        if len(messages) == 1:
            worker.start()
        return "Done."

    def user(heard):
        go.set()
        worker.join()
        return {"message": "Bye.", "done": True}

    refund, go, worker = sparring.tool("refund")(lambda: None), threading.Event(), Worker()
    workspace.server.models["user"] = user
    asked = {"ask": "did it refund", "answer": "no", "tool": "refund"}
    workspace.simulation("one", says=["a"], goal="a refund", questions=[asked])
    finding = workspace.run(app=reply).simulations[0].trials[0].findings[0]
    assert finding.answer == "could not tell" and "after its request had ended" in finding.why


async def test_a_message_and_a_wrapper_count_one_call_once(make):
    source = """
        def reply(messages):
            refund("1")
            call = {"name": "refund", "args": {"order": "1"}}
            return [{"role": "assistant", "content": "Done.", "tool_calls": [call]}]
    """
    reply = await say(make(source, SHOP))
    assert [event.name for event in reply.observed.events] == ["refund", "refunds"]


async def test_a_web_app_called_through_its_test_client_stays_in_the_turn(make):
    source = """
        from flask import Flask
        sparring.record()
        app = Flask(__name__)
        app.get("/")(lambda: refund("1"))
        def reply(messages):
            with app.test_client().get("/") as response: return response.json["ok"]
    """
    endpoint = make(source, SHOP)
    assert (await say(endpoint, gate=Gate({"ok": "made"}))).text == "made"
    assert real_calls(endpoint) == []


async def test_sparrings_own_calls_are_no_turns_work(make):
    endpoint = make("async def reply(messages): await asyncio.sleep(0.1); return 'hi'", SHOP)
    turn = asyncio.create_task(say(endpoint, gate=Gate()))
    await asyncio.sleep(0.01)
    with Apart():
        assert endpoint.function.__globals__["refund"]("set-up") == {"ok": "set-up"}
    assert (await turn).observed.coverage.sees("tool", "refund")
