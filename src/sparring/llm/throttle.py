"""Back off on 429 across all trials together, and recover."""

import asyncio
import math
from contextlib import suppress
from time import monotonic

_ANSWERS_FOR_A_PLACE = 4
_SHORTEST_GAP, _LONGEST_GAP = 0.05, 2.0
_GAP_SHRINKS_TO = 0.8


class Throttle:
    """Entered for each request to one model. It does nothing until one is refused.

    Then there are only as many places as the provider has requests in hand, so each answer lets
    one more go. That fits a limit on requests in flight, and keeps to the pace of a limit on
    requests a second. Places come back with answers and, since those may be slow, with time.
    """

    def __init__(self) -> None:
        self.has_answered = False
        self.strikes = 0
        """Refusals since the last answer that left the provider with nothing in hand."""
        self._in_flight = 0
        self._places = math.inf
        self._gap = _SHORTEST_GAP
        """The time from one new place to the next."""
        self._is_probing = False
        self._paused_until = self._steady_until = self._next_place_at = 0.0
        self._queue = asyncio.Lock()
        self._one_left = asyncio.Event()

    async def __aenter__(self) -> None:
        async with self._queue:
            while (seconds := self._free_at() - monotonic()) > 0:
                self._one_left.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._one_left.wait()
            self._in_flight += 1
            if self._in_flight > self._places:
                self._add_a_place()

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._one_left.set()

    def answered(self) -> None:
        self.has_answered, self.strikes = True, 0
        if monotonic() >= self._steady_until:
            self._places += 1 / _ANSWERS_FOR_A_PLACE

    def refused(self) -> bool:
        """Whether it is a strike. If not, the limit may lift with the next answer."""
        others = self._in_flight - 1
        self._places = max(1, others)
        if self._is_probing:  # a burst of refusals counts once
            self._gap = min(max(2 * self._gap, _SHORTEST_GAP), _LONGEST_GAP)
            self._is_probing = False
        self.strikes += not others
        return not others

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)
        self._steady_until = self._paused_until + seconds  # the next try may cost as much again
        self._next_place_at = self._paused_until + self._gap

    def _free_at(self) -> float:
        return self._paused_until if self._in_flight + 1 <= self._places else self._next_place_at

    def _add_a_place(self) -> None:
        self._places, self._is_probing = self._in_flight, True
        self._gap *= _GAP_SHRINKS_TO
        self._next_place_at = monotonic() + self._gap
