"""A trial that only waits for spans lets another talk."""

import asyncio

import aiohttp
import pytest

import sparring
from tests.apps.clock import skip_ahead, until
from tests.apps.harness import reserved_port
from tests.otlp.spans import Station, export_of, model, span, tool

WAIT = 1000
NO_REFUND = {"ask": "did it refund", "answer": "no", "tool": "refund"}


@pytest.fixture
def port():
    with reserved_port() as port:
        yield port


async def test_waits_overlap_at_a_concurrency_of_one_and_late_spans_still_count(workspace, port):
    workspace.configure({"timeout": 10**9}, otlp={"port": port, "wait": WAIT})
    workspace.simulation("one", says=["a", "b"], runs=3, questions=[NO_REFUND])
    heard = workspace.server.heard["app"]
    playing = asyncio.create_task(sparring.arun(project=workspace.root, concurrency=1))
    await until(lambda: len(heard) == 6)
    assert [request.turn for request in heard] == [1, 2] * 3
    async with aiohttp.ClientSession() as http:
        for at, request in enumerate(heard):
            spans = [span(1, 0), span(2, 1, model())] + [span(3, 1, tool("refund"))] * (at == 1)
            if at < 5:
                await Station(None, http, port).post(export_of(request.request, spans))
    trials = (await waited_out(playing)).simulations[0].trials
    assert [trial.findings[0].answer for trial in trials] == ["yes", "no", "could not tell"]


async def test_with_a_teardown_the_next_trial_waits(workspace, port):
    teardown = [{"url": "/chat", "body": {"messages": [{"role": "user", "content": "reset"}]}}]
    app = {"timeout": 10**9, "teardown": teardown}
    workspace.configure(app, otlp={"port": port, "wait": WAIT})
    workspace.simulation("one", says=["a"], runs=2, questions=[NO_REFUND])
    await waited_out(asyncio.create_task(sparring.arun(project=workspace.root, concurrency=1)))
    assert [request.said for request in workspace.server.heard["app"]] == ["a", "reset"] * 2


async def waited_out(playing):
    while not playing.done():
        skip_ahead(WAIT)
        await asyncio.sleep(0.01)
    return playing.result()
