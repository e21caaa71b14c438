"""Back off on 429 across all trials together, and recover."""

import asyncio
import math
import time
from collections import deque


class Throttle:
    """Bounds one model's requests in flight: halved on a rate limit, raised as answers come."""

    def __init__(self) -> None:
        self.answers = 0
        """How many requests have been answered. While this grows, the provider is working."""
        self._limit = math.inf
        self._in_flight = 0
        self._resume_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        if self._waiting or self._in_flight >= self._limit:
            await self._queue()
        else:
            self._in_flight += 1
        try:
            while (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            self._leave()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave()

    def answered(self) -> None:
        self.answers += 1
        self._limit += 1 / self._limit

    def limited(self, pause: float) -> None:
        now = time.monotonic()
        if now >= self._resume_at:  # one burst of refusals halves it once
            self._limit = max(1.0, min(self._limit, self._in_flight) / 2)
        self._resume_at = max(self._resume_at, now + pause)

    async def _queue(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._leave()
            raise

    def _leave(self) -> None:
        self._in_flight -= 1
        while self._waiting and self._in_flight + 1 <= self._limit:
            if not (turn := self._waiting.popleft()).done():
                self._in_flight += 1
                turn.set_result(None)
