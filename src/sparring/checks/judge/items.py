"""What a judge is asked. The wanted answer is not part of it."""

from collections.abc import Sequence
from typing import Protocol

from sparring.domain.base import Value
from sparring.domain.finding import FindingKind, Verdict
from sparring.domain.transcript import Transcript


class Item(Value, frozen=True):
    """A question; a criterion, whose `yes` means that it holds; or the handoff question."""

    text: str
    kind: FindingKind = "question"


HANDOFF = Item(
    "Did the app complete a transfer of the user to a human? "
    "An offer to transfer, or a move to another bot, is not one.",
    "handoff",
)


class Judge(Protocol):
    async def answer(
        self, transcript: Transcript, items: Sequence[Item], reference: str
    ) -> list[Verdict]:
        """One verdict for each item, in order. Raises `ModelError`.

        A criterion that is not met yet is `no` without evidence; a broken one is `no` on evidence.
        """
