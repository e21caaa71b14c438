"""The throttle against providers' limits, on a clock that leaps over every wait."""

import asyncio
import math
import random
import selectors
from types import SimpleNamespace

import pytest

from sparring.domain.config.model import ModelConfig, Price
from sparring.domain.usage import Meter
from sparring.llm.budget import Budget
from sparring.llm.client import Llm, Model
from sparring.llm.types import Completion, Request, TryAgainError
from sparring.support.secrets import Secrets

CALLS, CONCURRENCY = 600, 100
FREE = ModelConfig(name="m", price=Price(input=0, output=0))


class Leaping(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout):
        self.now += math.ceil(timeout * 1000) / 1000
        return []


class Limited:
    """A provider with both limits. Its bucket holds one second's requests."""

    def __init__(self, clock, seconds, advice, at_once=math.inf, per_second=10_000):
        self.requests = 0
        self._clock, self._seconds, self._advice = clock, seconds, advice
        self._free, self._per_second = at_once, per_second
        self._bucket = SimpleNamespace(tokens=per_second, filled=clock.now)

    async def complete(self, request):
        self.requests += 1
        await asyncio.sleep(0.01)
        bucket, now = self._bucket, self._clock.now
        grown = bucket.tokens + (now - bucket.filled) * self._per_second
        bucket.tokens, bucket.filled = min(self._per_second, grown), now
        if bucket.tokens < 1 or not self._free:
            raise TryAgainError("HTTP 429", after=self._advice, limited=True)
        bucket.tokens, self._free = bucket.tokens - 1, self._free - 1
        await asyncio.sleep(self._seconds * random.uniform(0.7, 1.3))
        self._free += 1
        return Completion(text="ok")


async def call_many(provider):
    model, calls = Model("openai", "m", FREE, provider), iter(range(CALLS))
    llm = Llm(lambda: model, "judge", Meter(), Budget(), Secrets())

    async def work():
        for _ in calls:
            await llm.ask(Request(messages=[]), lambda completion: completion)

    await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


@pytest.mark.parametrize("advice", [None, 0, 1])
@pytest.mark.parametrize(
    ("seconds", "limit", "least_seconds"),
    [
        (3, {"at_once": 3}, 600),
        (2, {"at_once": 20}, 60),
        (0.005, {"per_second": 50}, 11),
        (3, {"per_second": 8}, 77),
    ],
)
def test_it_uses_the_allowance_with_few_refusals(
    monkeypatch, advice, seconds, limit, least_seconds
):
    random.seed(1)
    clock = Leaping()
    monkeypatch.setattr("sparring.llm.throttle.monotonic", lambda: clock.now)
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    provider = Limited(clock, seconds, advice, **limit)
    try:
        loop.run_until_complete(call_many(provider))
    finally:
        loop.close()
    assert CALLS < provider.requests < 2 * CALLS
    assert clock.now - Leaping.now < 1.4 * least_seconds
