"""Find a short script that still fails, when a failure may not come every time."""

from collections import Counter
from collections.abc import Awaitable, Callable
from math import ceil, log

from sparring.authoring.shrink.failure import Script
from sparring.domain.base import Value

_FIRST_LOOK = 3
_MOST_TRIES = 12
_MISS_CHANCE = 0.05


class Rate(Value, frozen=True):
    """How often the failure came back. Replays that erred are in neither count."""

    hits: int = 0
    played: int = 0

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.hits + other.hits, self.played + other.played)

    @property
    def tries(self) -> int:
        """The replays that it takes to see the failure at least once, 19 times in 20."""
        if self.hits == self.played:
            return 1
        return ceil(log(_MISS_CHANCE) / log(1 - self.hits / self.played))


Replay = Callable[[Script, int], Awaitable[Rate]]
"""Plays a script that many times."""


class Search:
    """Whatever ends `run`, `best` is the shortest script that was seen to fail."""

    def __init__(self, replay: Replay, budget: int, repeats: int) -> None:
        self.minimal = False
        """Whether every single message of `best` was found to be needed."""
        self._replay, self._left, self._repeats = replay, budget, min(repeats, ceil(budget / 3))
        self._failing: list[tuple[Script, Rate]] = []
        self._tried: Counter[Script] = Counter()

    @property
    def best(self) -> tuple[Script, Rate] | None:
        return self._failing[-1] if self._failing else None

    async def run(self, whole: Script, evidence_turn: int | None) -> Rate:
        """Returns how the whole script fared."""
        first = await self._play(whole, _FIRST_LOOK)
        if first.hits < _FIRST_LOOK and first.played:
            first += await self._play(whole, self._repeats)
        if first.hits:
            self._failing.append((whole, first))
            tries = min(first.tries, _MOST_TRIES)
            await self._still_fails(whole[:evidence_turn], tries)
            # A lucky start hides flakiness; the closing measure shows it, and the search goes on.
            while (needed := await self._cut_and_measure(tries)) > tries:
                tries = needed
        return first

    async def _cut_and_measure(self, tries: int) -> int:
        await self._cut(tries)
        while self._left:
            script = self._failing[-1][0]
            rate = await self._play(script, self._repeats)
            if rate.hits:
                self._failing[-1] = script, rate
                return min(rate.tries, _MOST_TRIES) if len(script) > 1 and self._spare else 0
            self.minimal = False
            if len(self._failing) == 1 or not rate.played:
                self._failing[-1] = script, self._failing[-1][1] + rate
                break
            self._failing.pop()  # it failed by a fluke, so the longer script is the better test
        return 0

    async def _cut(self, tries: int) -> None:
        """Drop halves, then quarters, down to single messages. Later ones go first."""
        self.minimal = False
        size = len(self._script)
        while self._spare and len(self._script) > 1:
            size = ceil(min(size, len(self._script)) / 2)
            before = self._script
            for start in reversed(range(0, len(before), size)):
                script = self._script
                await self._still_fails(script[:start] + script[start + size :], tries)
            if size == 1 and self._script == before:
                break
        self.minimal = self._spare or len(self._script) == 1

    async def _still_fails(self, script: Script, tries: int) -> None:
        """Make it the best script, if it fails."""
        if not script or script == self._script:
            return
        seen = Rate()
        while self._spare and self._tried[script] < tries and not seen.hits:
            self._tried[script] += 1
            seen += await self._play(script, 1)
        if seen.hits:
            self._failing.append((script, seen))

    async def _play(self, script: Script, times: int) -> Rate:
        times = min(times, self._left)
        self._left -= times
        return await self._replay(script, times)

    @property
    def _script(self) -> Script:
        return self._failing[-1][0]

    @property
    def _spare(self) -> bool:
        """Whether there is budget beyond what the closing measure needs."""
        return self._left > self._repeats
