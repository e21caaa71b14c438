"""`app.rate`: the most requests that an app takes."""

import asyncio
import re
import time

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
}


def seconds_between(rate: str) -> float:
    """The pause that keeps to a rate such as `30/min` or `5/10s`. Raises `ValueError`."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:/|per) *([1-9]\d*)? *([a-z]+?)s?", rate.lower())
    if not found or found[3] not in _SECONDS or not float(found[1]) or rate.endswith("ms"):
        raise ValueError(f"{rate!r} is not a rate; write it as 30/min, 5/s or 1000/hour")
    return int(found[2] or 1) * _SECONDS[found[3]] / float(found[1])


class RateLimiter:
    """Spaces requests evenly, which keeps within the limit however the app counts its windows."""

    def __init__(self, rate: str | None) -> None:
        self._pause = seconds_between(rate) if rate else 0.0
        self._queue = asyncio.Lock()
        self._next = 0.0

    async def __call__(self) -> None:
        if self._pause:
            async with self._queue:
                await asyncio.sleep(self._next - time.monotonic())
                self._next = time.monotonic() + self._pause
