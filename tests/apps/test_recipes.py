"""The recipes page's YAML, against servers that keep to each API's documented form.

Those with a real library behind them are in `test_real_libraries.py`.
"""

import pytest
from aiohttp import web

from tests.apps.harness import calls_in, in_turn, recipe, recipes, sse, streaming, talk

CALL = [("issueRefund", {"amount": 89}, None)]
HISTORY = [
    {"role": "user", "content": "a"},
    {"role": "assistant", "content": "Done."},
    {"role": "user", "content": "b"},
]
FUNCTION = {"name": "issueRefund", "arguments": '{"amount": 89}'}
WHOLE_REPLIES = {
    "OpenAI Chat Completions": {
        "choices": [{"message": {"content": "Done.", "tool_calls": [{"function": FUNCTION}]}}]
    },
    "OpenAI Responses": {
        "status": "completed",
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "Done."}]},
            {"type": "function_call", "call_id": "1", **FUNCTION},
        ],
    },
    "Anthropic Messages": {
        "stop_reason": "tool_use",
        "content": [
            {"type": "thinking", "thinking": "hm"},
            *({"type": "text", "text": cited} for cited in ("Do", "ne.")),
            {"type": "tool_use", "id": "1", "name": "issueRefund", "input": {"amount": 89}},
        ],
    },
}


def test_every_recipe_is_run():
    others = {"A stream of your own", "Rasa", "Dify", "An app with a log-in"}
    assert set(recipes()) == {"Vercel AI SDK", "AG-UI", "A2A", *WHOLE_REPLIES, *others}


@pytest.mark.parametrize("heading", WHOLE_REPLIES)
async def test_a_vendors_api(serve, heading):
    app = await serve(WHOLE_REPLIES[heading])
    first, _ = await talk(recipe(heading, app.url), "a", "b")
    assert (first.text, calls_in(first)) == ("Done.", CALL)
    body = app.bodies[1]
    assert (body["model"], body.get("messages") or body["input"]) == ("shop-assistant", HISTORY)


async def test_a_stream_of_your_own(serve):
    token, done = {"type": "token", "text": "Done."}, {"type": "done", "text": "Done."}
    call = {"type": "tool", "tool": "issueRefund", "input": {"amount": 89}}
    streams = sse(call, token, done), sse(token, done), sse(token, "[DONE]")
    app = await serve(in_turn(*map(streaming, streams)))
    first, second, third = await talk(recipe("A stream of your own", app.url), "a", "b", "c")
    assert (first.text, calls_in(first)) == ("Done.", CALL)
    assert (calls_in(second), second.observed.coverage.sees("tool")) == ([], True)
    assert "broke off" in third.error


async def test_rasa(serve):
    app = await serve([{"recipient_id": "x", "text": "Hi."}, {"image": "a.jpg"}, {"text": "Size?"}])
    (reply,) = await talk(recipe("Rasa", app.url), "a")
    assert reply.text == "Hi.\n\nSize?"
    assert app.requests[0].path == "/webhooks/rest/webhook"
    assert app.bodies == [{"sender": "thread-1", "message": "a"}]


async def test_dify(serve):
    words = [{"event": "message", "conversation_id": "c-1", "answer": w} for w in ("Hi", " Ana")]
    whole = streaming(b"event: ping\n\n", sse(*words, {"event": "message_end"}))
    failed = streaming(sse(words[0], {"event": "error", "status": 400, "message": "no quota"}))
    app = await serve(in_turn(whole, failed))
    first, second = await talk(recipe("Dify", app.url), "a", "b", data={"name": "Ana"})
    assert (first.text, "no quota" in second.error) == ("Hi Ana", True)
    asked = {"inputs": {"name": "Ana"}, "user": "sparring", "response_mode": "streaming"}
    assert app.bodies == [
        {"query": "a", **asked},
        {"query": "b", "conversation_id": "c-1", **asked},
    ]


async def test_an_app_with_a_log_in(serve):
    def chat(request):
        return {"reply": request.headers["Authorization"]}

    app = await serve(in_turn({"access_token": "t-1"}, chat, web.Response(status=204)))
    (reply,) = await talk(recipe("An app with a log-in", app.url))
    assert reply.text == "Bearer t-1"
    assert (app.requests[2].method, app.requests[2].path) == ("DELETE", "/api/sessions/thread-1")
