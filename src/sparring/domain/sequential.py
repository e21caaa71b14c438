"""`--sequential`: stop playing a simulation once its verdict is clear."""

from math import log
from typing import Literal

from sparring.domain.results import Outcome

Decision = Literal["passed", "failed"]

LIKELIHOOD_RATIO = 20
"""By Ville's inequality, a wrong stop then has a chance of at most 1 in 20 each way."""


class SequentialTest:
    """Two one-sided sequential probability ratio tests of a required pass rate.

    Trials count in index order, not as they finish: quick failures would otherwise bias it.
    """

    def __init__(self, threshold: float, cap: int) -> None:
        self.decision: Decision | None = None
        """Stays None at the cap, where the plain gate decides."""
        self.counted = 0
        """How many trials, from index 0 on, it has used."""
        self._threshold = threshold
        self._cap = cap
        self._passed = 0
        self._failed = 0
        self._waiting: dict[int, Outcome] = {}

    def add(self, index: int, outcome: Outcome) -> None:
        """Take a finished trial. One that settled nothing is no evidence either way."""
        self._waiting[index] = outcome
        while self.decision is None and self.counted in self._waiting:
            counted = self._waiting.pop(self.counted)
            self._passed += counted == "passed"
            self._failed += counted == "failed"
            self.counted += 1
            self.decision = self._decide()

    def _decide(self) -> Decision | None:
        required, remaining = self._threshold, self._cap - self.counted
        settled = self._passed + self._failed
        if remaining <= 0 or not settled:
            return None
        at_best = (self._passed + remaining) / (settled + remaining)
        at_worst = self._passed / (settled + remaining)
        if at_best < required or self._favours(max(required - 0.3, required / 2)):
            return "failed"
        if 2 * settled < self.counted:
            return None  # It would be inconclusive as it stands, and more trials may cure that.
        if at_worst >= required or self._favours(1 - (1 - required) / 10):
            return "passed"
        return None

    def _favours(self, rate: float) -> bool:
        """Whether the trials so far are far likelier at `rate` than at the threshold."""
        required = self._threshold
        if not (0 < required < 1 and 0 < rate < 1):
            return False
        evidence = self._passed * log(rate / required)
        evidence += self._failed * log((1 - rate) / (1 - required))
        return evidence >= log(LIKELIHOOD_RATIO)
