"""The cap on what a run may spend."""

import asyncio

from sparring.domain.errors import OverBudgetError


class Budget:
    """Entered for each model call. Near the cap calls go one by one, so little is overspent."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._blind = ""
        self._dearest: float | None = None
        self._in_flight = 0
        self._call_ended = asyncio.Event()

    @property
    def stop_reason(self) -> str | None:
        if self.cap is None:
            return None
        if self._blind:
            return f"stopped: {self._blind} reports no token counts, so --max-cost cannot be held"
        if self.spent >= self.cap - 1e-12:
            return f"stopped at the cost cap: spent ${self.spent:.4f} of --max-cost {self.cap:g}"
        return None

    def charge(self, model: str, cost: float | None) -> None:
        if cost is None:
            self._blind = model
        else:
            self.spent += cost
            self._dearest = max(self._dearest or 0.0, cost)

    async def __aenter__(self) -> None:
        while self.cap is not None and self._in_flight and not self._has_room(self.cap):
            self._call_ended.clear()
            await self._call_ended.wait()
        if reason := self.stop_reason:
            raise OverBudgetError(reason)
        self._in_flight += 1

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._call_ended.set()

    def _has_room(self, cap: float) -> bool:
        return self._dearest is not None and self.spent + self._in_flight * self._dearest < cap
