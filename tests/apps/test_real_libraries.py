"""Conversations with servers built on the protocols' own libraries."""

from urllib.request import urlopen

import pytest

from tests.apps.harness import calls_in, recipe, talk

REFUND = [("issueRefund", {"amount": 89}, {"refunded": 89})]


def refunds_made(ai_sdk):
    with urlopen(f"{ai_sdk}/refunds") as response:
        return int(response.read())


@pytest.fixture(params=["ai", "ai-v4", "ag-ui", "pydantic-vercel"])
def shop(request):
    """An app, and the parts that its model should be given at the turn after a refund."""
    python_parts = "user-prompt text tool-call tool-return text user-prompt"
    if request.param == "ag-ui":
        return recipe("AG-UI", request.getfixturevalue("agents")), python_parts
    if request.param == "pydantic-vercel":
        url = f"{request.getfixturevalue('agents')}/vercel"
        return {"url": url, "protocol": "vercel"}, python_parts
    app = recipe("Vercel AI SDK", request.getfixturevalue("ai_sdk"))
    thinks = "assistant:reasoning "
    if request.param == "ai-v4":
        app["url"], thinks = app["url"].replace("/chat", "/v4"), ""
    return app, (
        f"user:text {thinks}assistant:text assistant:tool-call tool:tool-result "
        f"{thinks}assistant:text user:text"
    )


async def test_a_call_is_seen_and_goes_back_in_the_history(shop):
    app, parts = shop
    first, second = await talk(app, "refund me", "what do you know?")
    assert (first.text, calls_in(first)) == ("One moment ☕\n\nRefunded.", REFUND)
    assert 0 < first.first_token_ms <= first.latency_ms
    assert (second.text, calls_in(second)) == (parts, [])
    assert second.observed.coverage.sees("tool")


async def test_an_error_in_the_stream_is_no_reply(shop):
    (reply,) = await talk(shop[0], "crash")
    assert "the app reported an error" in reply.error


@pytest.fixture(params=["vercel", "ag-ui"])
def careful(request):
    """An app whose refunds need approval, and a count of those that it really made."""
    if request.param == "vercel":
        server = request.getfixturevalue("ai_sdk")
        return {"url": f"{server}/api/careful", "protocol": "vercel"}, lambda: refunds_made(server)
    from tests.apps.real_agents import refunds

    url = f"{request.getfixturevalue('agents')}/agent?careful=true"
    return {"url": url, "protocol": "ag-ui"}, lambda: len(refunds)


@pytest.mark.parametrize(
    ("approve", "text", "calls"),
    [
        ("yes", "One moment ☕\n\nRefunded.", REFUND),
        ("no", "One moment ☕\n\nNot done.", []),
        (None, "One moment ☕", []),
    ],
)
async def test_a_tool_is_called_only_once_approved(careful, approve, text, calls):
    app, made = careful
    before = made()
    first, second = await talk({**app, "approve": approve}, "refund me", "and now?")
    assert (first.text, calls_in(first)) == (text, calls)
    assert made() - before == len(calls)
    assert ("tool-call" in second.text, calls_in(second)) == (approve is not None, [])


@pytest.mark.parametrize("path", ["/a2a", "/a2a-whole", "/a2a-0.3"])
async def test_a2a_keeps_its_context_and_continues_a_task(agents, path):
    from tests.apps.real_agents import heard

    heard.clear()
    app = recipe("A2A", agents)
    app["url"] = app["url"].replace("/a2a", path)
    says = ["hi", "refund me", "1042", "thanks", "crash"]
    *replies, broken = await talk(app, *says)
    assert [reply.text for reply in replies] == [
        "Hello.",
        "Refunds take a day.\n\nWhich order?",
        "Noted: 1042",
        "Noted: thanks",
    ]
    assert "overloaded" in broken.error
    assert not replies[0].observed.coverage.sees("tool")
    said, contexts, tasks = zip(*heard, strict=True)
    assert list(said) == says
    assert len(set(contexts)) == 1
    assert tasks[1] == tasks[2] != tasks[3]
