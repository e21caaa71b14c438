"""What a trial's writes have changed. The model names each change, and code keeps the totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from sparring.domain.base import Value
from sparring.domain.sentences import as_json
from sparring.llm.strict import strict_object
from sparring.sandbox.arithmetic import as_number, exactly
from sparring.sandbox.schemas import Schema

WAYS = ("plus", "minus")
_DIGITS = r"[0-9]{1,15}(?:\.[0-9]{1,15})?"
_NUMBER = re.compile(f"-?{_DIGITS}")
_MOVE = re.compile(rf'"= ?(-?{_DIGITS}) ?([-+]) ?({_DIGITS})"')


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

    @property
    def step(self) -> Fraction:
        return exactly(self.plus or 0) - exactly(abs(self.minus or 0))


def change_schema(args: Any, ways: Iterable[str]) -> Schema:
    """A total moves only by a number of the call, or a small model would add to an address."""
    name = {"type": "string"}
    forms = [strict_object(what=name, was={}, now={})]
    if amounts := sorted({*_numbers_in(args)}):
        total = {"what": name, "was": {"type": "number"}}
        forms += [strict_object(**total, **{way: {"enum": amounts}}) for way in ways]
    return {"anyOf": forms}


def as_move(change: Change, args: Any, result: Any) -> Change:
    """A total that the model gave as `was` and `now`, as the move by an argument that it is.

    A sum in the result, such as "=100-30", outweighs a `now` that was worked out in the head.
    """
    if change.moves or not all(_NUMBER.fullmatch(str(n)) for n in (change.was, change.now)):
        return change
    was, now = exactly(change.was), exactly(change.now)
    amounts = {*map(exactly, _numbers_in(args))}
    sums = _MOVE.findall(as_json(result))
    steps = [exactly(f"{sign}{by}") for start, sign, by in sums if exactly(start) == was]
    step = next((step for step in (now - was, *steps) if abs(step) in amounts), None)
    if step is None or now in amounts:  # an argument may set a number, as it does a price
        return change
    return Change(change.what, as_number(was), plus=as_number(step))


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
        return as_number(exactly(start) + change.step)


class Directions:
    """Which way each kind of call has moved totals. On a repeat a small model may turn it round."""

    def __init__(self) -> None:
        self._ways: dict[str, list[str]] = {}

    def learn(self, tool: str, args: Any, changes: Iterable[Change]) -> None:
        if ways := {"plus" if change.step > 0 else "minus" for change in changes if change.step}:
            self._ways.setdefault(_kind_of_call(tool, args), sorted(ways))

    def of(self, tool: str, args: Any) -> Sequence[str]:
        return self._ways.get(_kind_of_call(tool, args), WAYS)


def _kind_of_call(tool: str, args: Any) -> str:
    """Calls that differ only in the size of their numbers are of one kind."""
    return tool + re.sub(_DIGITS, "0", as_json(args))
