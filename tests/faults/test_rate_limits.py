"""Providers limit requests a second. No run should need its concurrency tuned for that."""

import asyncio
import math
import time

import pytest

from sparring.llm.client import RATE_LIMIT_ATTEMPTS
from tests.support.loopback import fails, judges

ADVICE = {
    "none": lambda wait: None,
    "seconds": lambda wait: {"Retry-After": str(math.ceil(wait))},
    "rounded down": lambda wait: {"Retry-After": str(int(wait))},
    "milliseconds": lambda wait: {"retry-after-ms": str(math.ceil(wait * 1000))},
}


def limited_to(per_second, advice, seconds_to_answer):
    """A token bucket that holds one second's requests."""
    tokens, filled = per_second, time.monotonic()

    async def handle(heard):
        nonlocal tokens, filled
        now = time.monotonic()
        tokens, filled = min(per_second, tokens + (now - filled) * per_second), now
        if tokens < 1:
            return fails(429, advice((1 - tokens) / per_second))(heard)
        tokens -= 1
        await asyncio.sleep(seconds_to_answer)
        return judges()(heard)

    return handle


def judged(workspace, runs, **options):
    workspace.simulation("a", says="hi", runs=runs, questions=[{"ask": "x", "answer": "no"}])
    return workspace.run(**options).totals


@pytest.mark.parametrize("advice", ADVICE)
@pytest.mark.parametrize(("options", "seconds"), [({}, 0), ({"concurrency": 500}, 0.4)])
def test_a_run_keeps_to_the_limit_with_no_error(workspace, server, advice, options, seconds):
    server.models["judge"] = limited_to(50, ADVICE[advice], seconds)
    assert judged(workspace, 110, **options).passed == 110
    assert len(server.heard["judge"]) < 110 * 5


def test_a_slow_answer_that_holds_the_only_place_is_waited_for(workspace, server, quick_retries):
    busy = False

    async def one_at_a_time(heard):
        nonlocal busy
        if busy:
            return fails(429)(heard)
        busy = True
        while len(server.heard["judge"]) < RATE_LIMIT_ATTEMPTS + 3:
            await asyncio.sleep(0.01)
        busy = False
        return judges()(heard)

    server.models["judge"] = one_at_a_time
    assert judged(workspace, 3).passed == 3


def test_a_limit_that_never_lifts_ends_a_wide_run(workspace, server, quick_retries):
    server.models["judge"] = fails(429)
    assert judged(workspace, 300, concurrency=300).error == 300
    assert len(server.heard["judge"]) < 300 * 8


@pytest.mark.parametrize(
    ("refusal", "requests"),
    [
        (fails(429, {"Retry-After": "7200"}), 1),
        (fails(200, code="insufficient_quota"), 1),
        (fails(429, message="Request too large for this model on tokens per min"), 3),
        (fails(500, {"x-should-retry": "false"}), 3),
    ],
)
def test_what_no_wait_can_mend_is_not_tried_again(workspace, server, refusal, requests):
    server.models["judge"] = refusal
    assert judged(workspace, 3, concurrency=1).error == len(server.heard["judge"]) == requests


def test_requests_count_against_the_named_organization(workspace, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    judged(workspace, 1)
    workspace.configure(models={"judge": {"name": "judge", "base_url": f"{server.url}/v1"}})
    judged(workspace, 1)
    sent = [heard.request.headers.get("OpenAI-Organization") for heard in server.heard["judge"]]
    assert sent == ["org-1", None]
