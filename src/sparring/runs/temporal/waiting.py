"""Wait for a state that plain functions change, which `asyncio.Condition`'s lock does not allow."""

import asyncio
from collections.abc import Callable
from contextlib import suppress


class Change:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    def announce(self) -> None:
        self._event.set()

    async def until(self, holds: Callable[[], object], seconds: float | None = None) -> bool:
        """Whether it came to hold in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    self._event.clear()
                    await self._event.wait()
        return bool(holds())
