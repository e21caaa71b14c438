"""Framing, and the corners of each protocol."""

import random
import re

import pytest

from sparring.apps.http.framing import ServerSentEvents
from sparring.apps.protocols.json_patch import patched
from tests.apps.harness import calls_in, in_turn, sse, streaming, talk


def by_the_standard(stream):
    events, data = [], []
    for line in re.split(rb"\r\n|\r|\n", stream)[:-1]:
        name, _, value = line.partition(b":")
        if not line:
            events.append(b"\n".join(data))
            data = []
        elif name == b"data":
            data.append(value.removeprefix(b" "))
    return [event for event in events if event]


def test_any_stream_cut_anywhere_is_framed_as_the_standard_says():
    seeded = random.Random(3)
    words = [b"data: ", b"data:", b"data", b"event: ", b": ", b" ", b"x", "\u2028👟".encode()]
    words += [b"\n", b"\n", b"\r", b"\r\n", b"\n\n", b"\x0b", b"\x85"]
    for _ in range(4000):
        stream, framer, events, at = (
            b"".join(seeded.choices(words, k=25)),
            ServerSentEvents(),
            [],
            0,
        )
        while at < len(stream):
            size = seeded.choice([1, 1, 2, 5, 100])
            events += framer.feed(stream[at : at + size])
            at += size
        assert events == by_the_standard(stream), stream


OWN = {"protocol": "sse", "reply": {"path": "answer", "where": {"event": "message"}}}


async def test_a_stream_with_a_bom_and_crlf_one_byte_at_a_time(ask):
    body = '\ufeffevent: message\r\ndata: {"answer":\r\ndata: "café\u2028👟"}\r\n\r\n'.encode()
    reply = await ask(streaming(*(x for byte in body for x in (bytes([byte]), 0.001))), **OWN)
    assert reply.text == "café\u2028👟"


async def test_an_emoji_cut_between_two_events_is_joined(ask):
    halves = [{"event": "message", "answer": half} for half in ("a\ud83d", "\udc5f")]
    assert (await ask(streaming(sse(*halves)), **OWN)).text == "a👟"
    assert "half of a character" in (await ask(streaming(sse(halves[0])), **OWN)).error


async def test_bare_tokens_and_lines_of_json(ask):
    tokens = streaming(sse("Pay", " 12", " [a]", "[DONE]"))
    assert (await ask(tokens, protocol="sse", reply="data")).text == "Pay 12 [a]"
    lines = streaming(b'{"t": "a"}\n{"t":', b' "b"}', content_type="application/x-ndjson")
    assert (await ask(lines, protocol="sse", reply="t")).text == "ab"


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (sse({"event": "error", "message": "quota"}), "quota"),
        (sse({"error": "quota"}), "quota"),
        (b"event: error\ndata: quota\n\n", "quota"),
        (b'data: {"event": "message", "ans', "broke off"),
    ],
)
async def test_an_own_stream_that_fails_after_some_text(ask, rest, said):
    reply = await ask(streaming(sse({"event": "message", "answer": "So"}), rest), **OWN)
    assert said in reply.error


async def test_a_selector_that_fits_no_event_suggests_one(ask):
    reply = await ask(
        streaming(sse({"type": "begin", "id": "1"}, {"type": "t", "text": "a"})), **OWN
    )
    assert 'try `reply: {"path": "text", "where": {"type": "t"}}`' in reply.error


async def test_first_token_is_the_first_text_and_not_the_first_event(ask):
    events = sse({"event": "begin"}), 0.1, sse({"event": "message", "answer": "a"}), 0.1
    reply = await ask(streaming(*events), **OWN)
    assert 100 <= reply.first_token_ms < reply.latency_ms >= 200


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def piece(index, arguments, call_id=None, name=None):
    function = {"name": name, "arguments": arguments}
    return chunk(tool_calls=[{"index": index, "id": call_id, "function": function}])


async def test_openai_calls_interleave_and_reasoning_stays_out(ask):
    events = sse(
        *(chunk(reasoning_content="hm"), piece(0, '{"n"', "a", "find"), piece(1, "", "b", "pay")),
        *(
            piece(0, ": 1}"),
            chunk("tool_calls"),
            chunk(role="tool", tool_call_id="b", content="ok"),
        ),
        *(piece(0, "{}", "c", "log"), piece(0, "{}", "d", "log"), chunk("stop", content="Done")),
    )
    reply = await ask(streaming(events), protocol="openai")
    assert reply.text == "Done"
    assert calls_in(reply) == [
        ("find", {"n": 1}, None),
        ("pay", {}, "ok"),
        *[("log", {}, None)] * 2,
    ]
    assert not reply.observed.coverage.sees("tool")


async def test_a_call_that_a_protocol_and_tool_calls_both_show_counts_once(ask):
    message = {"content": "a", "tool_calls": [{"function": {"name": "pay", "arguments": "{}"}}]}
    settings = {"protocol": "openai", "tool_calls": "choices.0.message.tool_calls"}
    reply = await ask({"choices": [{"message": message}]}, **settings)
    assert (calls_in(reply), reply.observed.coverage.sees("tool")) == ([("pay", {}, None)], True)


@pytest.mark.parametrize("pause", [0, 0.05])
async def test_what_follows_a_closing_event_is_read_wherever_the_cut_falls(ask, pause, monkeypatch):
    monkeypatch.setattr("sparring.apps.http.reading._SECONDS_TO_HANG_UP", 60)

    def run(text):
        said = {"type": "TEXT_MESSAGE_CHUNK", "messageId": text, "delta": text}
        return sse({"type": "RUN_STARTED"}, said, {"type": "RUN_FINISHED"})

    assert (await ask(streaming(run("a"), pause, run("b")), protocol="ag-ui")).text == "a\n\nb"
    failed = streaming(run("a"), pause, sse({"type": "RUN_ERROR", "message": "not saved"}))
    assert "not saved" in (await ask(failed, protocol="ag-ui")).error
    unfinished = streaming(run("a"), pause, sse({"type": "RUN_STARTED"}), then="ping")
    assert "timed out" in (await ask(unfinished, protocol="ag-ui", timeout=0.4)).error


def tool(kind, call_id="1", **fields):
    return {"type": f"tool-{kind}", "toolCallId": call_id, **fields}


def delta(text):
    return {"type": "text-delta", "id": "t", "delta": text}


async def test_vercel_withdraws_a_step_but_not_a_tool_that_ran(ask):
    events = sse(
        *(
            {"type": "start-step"},
            delta("Wrong"),
            tool("input-available", toolName="pay", input={}),
        ),
        *(tool("output-available", output=1, preliminary=True), tool("output-available", output=2)),
        *(tool("input-available", "2", toolName="never", input={}), {"type": "reset-step"}),
        *(delta("Right"), {"type": "new-kind"}, {}, {"type": "finish"}, "[DONE]"),
    )
    reply = await ask(streaming(events), protocol="vercel")
    assert (reply.text, calls_in(reply)) == ("Right", [("pay", {}, 2)])


async def test_vercel_takes_a_result_that_comes_after_a_later_step_was_withdrawn(serve):
    running = {"runningToolResults": [{"toolCallId": "1"}]}
    steering = {"type": "steering-message", "id": "s", "parts": [{"type": "text", "text": "Hurry"}]}
    events = sse(
        *({"type": "start-step"}, tool("input-available", toolName="pay", input={})),
        *({"type": "finish-step", **running}, steering),
        *({"type": "start-step"}, delta("Wrong"), {"type": "reset-step"}),
        *(tool("output-available", output=2), delta("Paid")),
        *({"type": "finish-step", "lateToolCallIds": ["1"]}, {"type": "finish"}),
    )
    app = await serve(streaming(events))
    reply, _ = await talk({"url": app.url, "protocol": "vercel"}, "a", "b")
    assert (reply.text, calls_in(reply)) == ("Paid", [("pay", {}, 2)])
    first_step, _, steered, second_step, _ = app.bodies[1]["messages"][1]["parts"]
    assert (first_step, steered) == ({"type": "step-start", **running}, steering)
    assert second_step == {"type": "step-start", "lateToolCallIds": ["1"]}


@pytest.mark.parametrize(
    "last", [{"type": "abort"}, {"type": "finish", "finishReason": "error"}, {}]
)
async def test_vercel_done_does_not_make_a_broken_stream_whole(ask, last):
    events = sse({"type": "start-step"}, delta("So"), last, "[DONE]")
    assert (await ask(streaming(events), protocol="vercel")).error


async def test_a_reply_that_only_asks_for_approval_names_the_setting(ask):
    call = tool("input-available", toolName="pay", input={})
    asking = streaming(sse(call, tool("approval-request", approvalId="a"), {"type": "finish"}))
    reply = await ask(asking, protocol="vercel")
    assert ("set app.approve" in reply.error, calls_in(reply)) == (True, [])


async def test_ag_ui_arguments_after_the_end_snapshots_and_state(serve):
    unstreamed = {"id": "2", "function": {"name": "log", "arguments": "{}"}}
    snapshot = [
        {"id": "u", "role": "user"},
        {"id": "m", "role": "assistant", "content": "Hi", "toolCalls": [unstreamed]},
    ]
    events = sse(
        {"type": "STATE_SNAPSHOT", "snapshot": {"cart": []}},
        {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/cart/-", "value": "shoe"}]},
        {"type": "REASONING_MESSAGE_CONTENT", "messageId": "r", "delta": "hm"},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "H"},
        {"type": "TEXT_MESSAGE_CHUNK", "delta": "i"},
        {"type": "TOOL_CALL_START", "toolCallId": "1", "toolCallName": "pay"},
        {"type": "TOOL_CALL_END", "toolCallId": "1"},
        {"type": "TOOL_CALL_ARGS", "toolCallId": "1", "delta": '{"n": 1}'},
        {"type": "MESSAGES_SNAPSHOT", "messages": snapshot},
        {"type": "RUN_FINISHED"},
    )
    app = await serve(streaming(events))
    first, _ = await talk({"url": app.url, "protocol": "ag-ui"}, "a", "b")
    assert (first.text, calls_in(first)) == ("Hi", [("pay", {"n": 1}, None), ("log", {}, None)])
    assert app.bodies[1]["state"] == {"cart": ["shoe"]}
    assert app.bodies[0]["runId"] != app.bodies[1]["runId"]


def test_json_patch():
    operations = [
        {"op": "replace", "path": "/a/0", "value": 9},
        {"op": "copy", "from": "/a", "path": "/b~1c"},
        {"op": "move", "from": "/a/1", "path": "/d"},
        {"op": "remove", "path": "/e"},
    ]
    state = {"a": [1, 2], "e": 0}
    assert patched(state, operations) == {"a": [9], "b/c": [9, 2], "d": 2}
    unfitting = [*operations, {"op": "test", "path": "/d", "value": "other"}]
    assert patched(state, unfitting) == {"a": [1, 2], "e": 0}


async def test_a2a_text_said_in_a_status_and_again_as_an_artifact_counts_once(ask):
    def status(state, number=None, text=None):
        message = {"messageId": number, "role": "ROLE_AGENT", "parts": [{"text": text}]}
        return {"statusUpdate": {"status": {"state": state, "message": text and message}}}

    artifact = {
        "artifactId": "a",
        "parts": [{"text": "hm", "metadata": {"adk_thought": True}}, {"text": "It is paid."}],
    }
    results = [
        *(
            status("TASK_STATE_WORKING", n, t)
            for n, t in enumerate(["Looking.", "It is", " paid."])
        ),
        {"artifactUpdate": {"artifact": artifact}},
        status("TASK_STATE_COMPLETED", 9, "It is paid."),
    ]
    reply = await ask(streaming(sse(*({"result": r} for r in results))), protocol="a2a")
    assert reply.text == "Looking.\n\nIt is paid."


async def test_a2a_does_not_send_again_after_the_agents_own_error(serve):
    app = await serve({"jsonrpc": "2.0", "error": {"code": -32603, "message": "crashed"}})
    (reply,) = await talk({"url": app.url, "protocol": "a2a"})
    assert ("crashed" in reply.error, len(app.requests)) == (True, 1)


@pytest.mark.parametrize(("approve", "calls"), [("yes", [("pay", {}, "paid")]), ("no", [])])
async def test_responses_answers_an_mcp_approval(serve, approve, calls):
    asking = {"id": "ask-1", "type": "mcp_approval_request", "name": "pay", "arguments": "{}"}
    ran = {"id": "c", "type": "mcp_call", "name": "pay", "arguments": "{}", "output": "paid"}
    said = {"id": "m", "type": "message", "content": [{"type": "output_text", "text": "Done"}]}
    app = await serve(in_turn({"output": [asking]}, {"output": [ran, said] if calls else [said]}))
    (reply,) = await talk({"url": app.url, "protocol": "responses", "approve": approve})
    assert (reply.text, calls_in(reply)) == ("Done", calls)
    assert app.bodies[1]["input"][1:] == [
        asking,
        {"type": "mcp_approval_response", "approval_request_id": "ask-1", "approve": bool(calls)},
    ]


async def test_an_incomplete_response_is_an_error(ask):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    assert "max_output_tokens" in (await ask(cut, protocol="responses")).error
