"""What `prove` finds."""

from typing import Literal

from sparring.domain.base import Value
from sparring.domain.finding import Answer, FindingKind
from sparring.domain.usage import Usage

Result = Literal["can fail", "cannot fail", "could not try"]


class Proof(Value, frozen=True, kw_only=True):
    simulation: str
    ask: str
    kind: FindingKind
    by: str
    wanted: Literal["yes", "no"]
    result: Result
    why: str
    altered: str | None = None
    """What the answerer was shown in order to break the rule."""
    answer: Answer | None = None
    """What it said to that."""
    run: str | None = None
    trial: int | None = None
    """With `run`, the stored conversation that was used."""
    error: str | None = None
    """An outage or a broken question, which proves nothing."""


class Proofs(Value, frozen=True, kw_only=True):
    proofs: list[Proof]
    usage: Usage

    @property
    def exit_code(self) -> int:
        results = {proof.result for proof in self.proofs}
        return 1 if "cannot fail" in results else 3 if "could not try" in results else 0
