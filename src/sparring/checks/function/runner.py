"""What the two languages' runners have in common."""

from typing import Any, Protocol

from sparring.domain.base import Value


class Returned(Value, frozen=True):
    value: Any
    shown: str
    """The value as its own language prints it."""


class Runner(Protocol):
    def problem(self, name: str) -> str | None: ...

    async def call(self, name: str, given: bytes) -> Returned:
        """`given` is JSON. Raises `BrokenQuestionError`, or `TimeoutError` when it hangs."""
