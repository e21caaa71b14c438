"""A run's `--concurrency`, as slots that a trial gives up while it only waits for late spans."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

MOST_WAITING = 500
"""How many trials may wait without a slot. A run that is stopped loses them."""

_held: ContextVar[asyncio.Semaphore | None] = ContextVar("slots", default=None)


class Slots:
    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)
        self._newcomers = asyncio.Lock()

    async def hold(self, work: Callable[[], Awaitable[None]]) -> None:
        """Do the work in a slot. Call it as a task of its own."""
        async with self._newcomers:  # one at a time, so that none delays a trial that has waited
            await self._free.acquire()
        _held.set(self._free)
        try:
            await work()
        finally:
            self._free.release()


async def without_the_slot(wait: Awaitable[None]) -> None:
    """Let another trial talk meanwhile. Grading needs a slot again, as it may call a judge."""
    if (free := _held.get()) is None:
        return await wait
    free.release()
    try:
        return await wait
    finally:
        await free.acquire()
