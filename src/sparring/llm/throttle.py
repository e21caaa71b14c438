"""Back off on 429 across all trials together, and recover."""

import asyncio
import time
from collections import deque

_LEAST_PAUSE = 0.01
_LONGEST_GAP = 0.05
_NO_GAP = 0.0001


class Throttle:
    """On a rate limit, all of one model's requests wait. Then they go one by one, ever quicker.

    How many are in flight is not bounded: providers count requests a second, and a bound that
    suits quick answers would waste most of the allowance on slow ones.
    """

    def __init__(self) -> None:
        self.answers = 0
        """Signs that the provider takes some requests. While this grows, it is working."""
        self._in_flight: dict[object, float] = {}
        """When each task's request was sent, oldest first."""
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._refused: object = None
        self._gap = self._next_at = self._backed_off_at = self._refusal_seconds = 0.0
        self._least_pause = _LEAST_PAUSE

    async def __aenter__(self) -> None:
        task = asyncio.current_task()
        if self._gap or self._waiting:
            turn = asyncio.get_running_loop().create_future()
            # The refused go first, so that a limit which never lifts is soon found out.
            (self._waiting.appendleft if task is self._refused else self._waiting.append)(turn)
            self._refused = None
            if self._timer is None:
                self._let_go()
            await turn
            self.answers += self._one_is_being_answered()
        self._in_flight[task] = time.monotonic()

    async def __aexit__(self, *_: object) -> None:
        del self._in_flight[asyncio.current_task()]

    def answered(self) -> None:
        self.answers += 1
        self._least_pause = max(_LEAST_PAUSE, self._least_pause * 0.6)

    def limited(self, pause: float) -> None:
        now, self._refused = time.monotonic(), asyncio.current_task()
        sent = self._in_flight[self._refused]
        self._refusal_seconds = now - sent
        if sent >= self._backed_off_at:  # one burst of refusals counts once
            pause = max(pause, self._least_pause)  # `Retry-After: 0` is a wait rounded down
            self._least_pause = min(1.0, self._least_pause * 3)
            self._gap = min(_LONGEST_GAP, pause / 20)
            self._backed_off_at = now
        self._gap = self._gap or _NO_GAP
        self._next_at = max(self._next_at, now + pause)

    def _one_is_being_answered(self) -> bool:
        """Whether a request has been out for far longer than it takes to be refused."""
        now = time.monotonic()
        return now - next(iter(self._in_flight.values()), now) > 0.2 + 3 * self._refusal_seconds

    def _let_go(self) -> None:
        now = time.monotonic()
        due = max(self._next_at, now - 0.002)  # timers are coarser than the shortest gaps
        while self._waiting and due <= now:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                due += self._gap
                self._gap = self._gap * 0.98 if self._gap > _NO_GAP else 0.0
        self._next_at = due
        later = asyncio.get_running_loop().call_later
        self._timer = later(due - now, self._let_go) if self._waiting else None
