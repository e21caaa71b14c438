"""The cap on what a run may spend."""

from sparring.domain.errors import OverBudgetError


class Budget:
    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._blind = ""

    @property
    def stop_reason(self) -> str | None:
        if self.cap is None:
            return None
        if self._blind:
            return f"stopped: {self._blind} reports no token counts, so --max-cost cannot be held"
        if self.spent >= self.cap:
            return f"stopped at the cost cap: spent ${self.spent:.4f} of --max-cost {self.cap:g}"
        return None

    def check(self) -> None:
        if reason := self.stop_reason:
            raise OverBudgetError(reason)

    def charge(self, model: str, cost: float | None) -> None:
        if cost is None:
            self._blind = model
        else:
            self.spent += cost
