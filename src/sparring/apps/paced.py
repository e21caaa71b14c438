"""Give a Python function or a hosted assistant the `setup`, `teardown` and `rate` of a URL."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager

from sparring.apps.http.rate import RateLimiter
from sparring.apps.steps import Steps
from sparring.domain.ports import BrokenReply, Endpoint, Line, Reply, Visit
from sparring.domain.transcript import Message


class PacedEndpoint:
    carries_history = True

    def __init__(self, inner: Endpoint, steps: Steps, rate: str | None) -> None:
        self.before_request: Callable[[], Awaitable[None]] = RateLimiter(rate)
        self._inner, self._steps = inner, steps

    @asynccontextmanager
    async def connect(self, visit: Visit) -> AsyncIterator[Line]:
        async with self._steps.around(visit), self._inner.connect(visit) as line:
            yield _PacedLine(line, self.before_request)


class _PacedLine:
    def __init__(self, line: Line, wait: Callable[[], Awaitable[None]]) -> None:
        self._line, self._wait = line, wait

    async def send(
        self, messages: Sequence[Message], turn: int, headers: Mapping[str, str]
    ) -> Reply | BrokenReply:
        await self._wait()
        return await self._line.send(messages, turn, headers)
