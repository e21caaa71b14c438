"""How a JSON or plain-text reply is read."""

import json

import pytest
from aiohttp import web

from sparring.apps.openai_messages import read_messages
from tests.apps.harness import calls_in, streaming


def raw(body, content_type="application/json"):
    return lambda _: web.Response(body=body, headers={"Content-Type": content_type})


def openai_call(call_id, name, arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


BUBBLES = [{"type": "text", "text": "a"}, {"type": "note", "text": "b"}, {"image": "c"}]


@pytest.mark.parametrize(
    ("answer", "reply", "text"),
    [
        ("café 👟", None, "café 👟"),
        ("", None, ""),
        ({"r": None}, "r", ""),
        ('{"strict": true}', None, '{"strict": true}'),
        (raw(b'"quoted"'), None, "quoted"),
        (raw(b"<b>Hi</b>", "text/html"), None, "<b>Hi</b>"),
        (raw(b"caf\xe9", "text/plain; charset=latin-1"), None, "café"),
        (raw(b'{"r": "caf\xe9"}', "application/json; charset=latin-1"), "r", "café"),
        (raw(b'\xef\xbb\xbf{"r": "a", "score": NaN}', "text/html"), "r", "a"),
        (raw(b'{"r": "a", "unused": "\\ud83d"}'), "r", "a"),
        ({"choices": [{"message": {"content": "a"}}]}, "choices.0.message.content", "a"),
        ({"m": ["a", "b"]}, "m.-1", "b"),
        ({"m": ["a", "b"]}, "m", "a\n\nb"),
        (BUBBLES, "*.text", "a\n\nb"),
        (BUBBLES, {"path": "text", "where": {"type": "text"}}, "a"),
        ({"m": BUBBLES}, {"path": "m.*.text", "where": {"type": ["note", "other"]}}, "b"),
    ],
)
async def test_the_text(ask, answer, reply, text):
    assert (await ask(answer, reply=reply)).text == text


@pytest.mark.parametrize(
    ("answer", "reply", "said"),
    [
        ({"id": "1", "out": {"answer": "a"}}, "reply", "{answer: text}}; try `reply: out.answer`"),
        ({"message": {"role": "assistant", "content": "a"}}, "message", "`reply: message.content`"),
        (
            BUBBLES,
            None,
            'not set; its shape is [{type: text, text: text}, ...]; try `reply: "*.text"`',
        ),
        ({"reply": None, "error": "out of credit"}, "reply", "out of credit"),
        ("Bad gateway", "reply", "not JSON (text/plain): Bad gateway"),
        (raw(b"<!DOCTYPE html><p>Log in", "text/html"), None, "a web page"),
        (raw(b"data: {}\n\n", "text/event-stream"), None, "set app.protocol"),
        (raw(b"data: {}\n\n", "text/event-stream"), "reply", "set app.protocol"),
        (raw(b"\x00\x01", "application/octet-stream"), None, "not text"),
        (raw(b"caf\xe9", "text/plain"), None, "not valid UTF-8"),
        (raw(b'{"r": "caf\xe9"}'), "r", "not valid UTF-8"),
        (raw(b'{"r": "a \\ud83d"}'), "r", "half of a character"),
        (raw(b"[" * 100_000), "r", "not JSON"),
    ],
)
async def test_a_reply_without_text_says_why(ask, answer, reply, said):
    assert said in (await ask(answer, reply=reply)).error


@pytest.mark.parametrize(
    ("fields", "selector", "calls"),
    [
        ({"calls": []}, "calls", []),
        ({"calls": None}, "calls", []),
        ({"steps": []}, "steps.*.calls", []),
        ({"calls": ["a"]}, "calls", [("a", None, None)]),
        ({"calls": [{"name": "a", "args": {"n": 1}, "result": 2}]}, "calls", [("a", {"n": 1}, 2)]),
        ({"calls": [openai_call("1", "a", '{"n": 1}')]}, "calls", [("a", {"n": 1}, None)]),
        ({"calls": [openai_call("1", "a", "{cut")]}, "calls", [("a", "{cut", None)]),
        ({"calls": [openai_call("1", "a", "")] * 2}, "calls.*", [("a", {}, None)] * 2),
        (
            {"log": [{"k": "tool", "t": {"id": "a"}, "in": {"n": 1}}, {"k": "thought"}]},
            {"path": "log", "where": {"k": "tool"}, "name": "t.id", "args": "in"},
            [("a", {"n": 1}, None)],
        ),
    ],
)
async def test_listed_calls_are_all_of_them(ask, fields, selector, calls):
    reply = await ask({"reply": "ok", **fields}, reply="reply", tool_calls=selector)
    assert calls_in(reply) == calls
    assert reply.observed.coverage.kinds == ("tool",)


@pytest.mark.parametrize(
    ("fields", "gap"), [({}, "has no `calls`"), ({"calls": [{"tool": "a"}]}, "a call with no name")]
)
async def test_calls_that_cannot_be_read_were_not_watched(ask, fields, gap):
    reply = await ask({"reply": "ok", **fields}, reply="reply", tool_calls="calls")
    assert not reply.observed.coverage.sees("tool")
    assert gap in reply.observed.coverage.gap


async def test_a_call_may_come_without_text_but_does_not_excuse_a_wrong_path(ask):
    settings = {"reply": "reply", "tool_calls": "calls"}
    assert (await ask({"reply": None, "calls": ["a"]}, **settings)).text == ""
    assert (await ask({"calls": ["a"], "id": "7"}, **settings)).text == ""
    assert "try `reply: answer`" in (await ask({"answer": "Hi", "calls": ["a"]}, **settings)).error


@pytest.mark.parametrize(
    ("args", "said"), [('"\\ud83d"', "half of a character"), ("[" * 60 + "]" * 60, "limit of 50")]
)
async def test_a_call_that_could_not_be_stored_is_an_error(ask, args, said):
    body = f'{{"r": "ok", "calls": [{{"name": "a", "args": {{"x": {args}}}}}]}}'
    reply = await ask(raw(body.encode()), reply="r", tool_calls="calls")
    assert (said in reply.error, calls_in(reply)) == (True, [])


@pytest.mark.parametrize(
    ("value", "handoff"), [(True, True), ("desk", True), (False, False), (None, False)]
)
async def test_a_handoff_at_a_path(ask, value, handoff):
    reply = await ask({"r": "ok", "to": value}, reply="r", handoff={"path": "to"})
    assert reply.handoff is handoff


@pytest.mark.parametrize(
    "error",
    [
        {"where": {"status.ok": False}},
        {"where": {"cause": "*"}},
        {"matches": "^sorry"},
        {"matches": '"ok": false'},
    ],
)
async def test_a_failure_inside_http_200(ask, error):
    failed = {"r": "Sorry, try later", "status": {"ok": False}, "cause": "db"}
    fine = {"r": "Not sorry", "status": {"ok": 0}, "cause": None}
    assert "Sorry, try later" in (await ask(failed, reply="r", error=error)).error
    assert (await ask(fine, reply="r", error=error)).text == "Not sorry"


async def test_only_a_streamed_reply_has_a_first_token(ask):
    streamed = await ask(streaming(0.02, b"Hello", 0.2, b" there", content_type="text/plain"))
    assert streamed.text == "Hello there"
    assert 20 <= streamed.first_token_ms < streamed.latency_ms >= 220
    assert (await ask({"r": "ok"}, reply="r")).first_token_ms is None


def test_a_result_goes_to_the_nearest_call_with_its_id():
    messages = [
        {"role": "user", "content": "not the app's"},
        {"role": "assistant", "content": "One moment.", "tool_calls": [openai_call("1", "lost")]},
        {"role": "assistant", "tool_calls": [openai_call("1", "find"), openai_call("2", "pay")]},
        {"role": "tool", "tool_call_id": "2", "content": "paid"},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps({"order": 7})},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "text": "x"}, {"type": "text", "text": "Done."}],
        },
    ]
    text, events = read_messages(messages, 3)
    assert text == "One moment.\n\nDone."
    assert [(e.turn, e.name, e.result) for e in events] == [
        (3, "lost", None),
        (3, "find", {"order": 7}),
        (3, "pay", "paid"),
    ]


@pytest.mark.parametrize("message", [7, {"content": 7}, {"tool_calls": [{}]}, {"tool_calls": "a"}])
def test_a_message_of_another_form_is_refused(message):
    with pytest.raises(ValueError, match=r"must be|needs"):
        read_messages([message], 1)
