"""What a trial's writes have changed. The model names each change, and code keeps the totals."""

from collections.abc import Iterable, Iterator
from typing import Any

from sparring.domain.base import Value
from sparring.domain.sentences import as_json
from sparring.llm.strict import strict_object
from sparring.sandbox.arithmetic import as_number, exactly
from sparring.sandbox.schemas import Schema


class Change(Value, frozen=True):
    """A total that moved by `plus` or `minus`, or anything else as it is `now`."""

    what: str
    was: Any = None
    now: Any = None
    plus: float | None = None
    minus: float | None = None

    def __post_init__(self) -> None:
        if self.moves and type(self.was) not in (int, float):
            raise ValueError("`was` must be a number")

    @property
    def moves(self) -> bool:
        return self.plus is not None or self.minus is not None


def change_schema(args: Any) -> Schema:
    """A total moves only by a number of the call, or a small model would add to an address."""
    name = {"type": "string"}
    forms = [strict_object(what=name, was={}, now={})]
    if amounts := sorted({*_numbers_in(args)}):
        total = {"what": name, "was": {"type": "number"}}
        forms += [strict_object(**total, **{way: {"enum": amounts}}) for way in ("plus", "minus")]
    return {"anyOf": forms}


def _numbers_in(value: Any) -> Iterator[float]:
    if type(value) in (int, float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(item)


class Ledger:
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._past: dict[str, set[float]] = {}

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            value = self._moved(change) if change.moves else change.now
            self._values.pop(change.what, None)  # so that the newest comes last
            self._values[change.what] = value

    def lines(self) -> list[str]:
        return [f"- {what}: {as_json(value)}" for what, value in self._values.items()]

    def _moved(self, change: Change) -> float:
        """Small models often start from a total that is out of date. The kept one wins."""
        was = change.was
        past = self._past.setdefault(change.what, set())
        kept: Any = self._values.get(change.what)
        start = kept if was in past and type(kept) in (int, float) else was
        past |= {was, start}
        return as_number(
            exactly(start) + exactly(change.plus or 0) - exactly(abs(change.minus or 0))
        )
