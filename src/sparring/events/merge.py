"""One account of a turn that several sources saw."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import Any

from msgspec.structs import replace

from sparring.domain.transcript import NOTHING_OBSERVED, Coverage, Event, Observed

Likeness = Callable[[Event], Hashable | None]
"""Events with equal keys are one call. None leaves an event out of the comparison."""


def merge(sources: Sequence[Observed]) -> Observed:
    """Count each call once. `sources` come best first, and the best wins where they differ."""
    telling = [source for source in sources if source != NOTHING_OBSERVED]
    return reduce(_merge_two, telling) if telling else NOTHING_OBSERVED


def _merge_two(best: Observed, other: Observed) -> Observed:
    coverage = _union(best.coverage, other.coverage)
    if not best.events or not other.events:
        return Observed(best.events or other.events, coverage)
    twins = _twins(best.events, other.events, coverage)
    return Observed(_interleave(best.events, other.events, twins), coverage)


def _union(first: Coverage, second: Coverage) -> Coverage:
    gaps = dict.fromkeys(filter(None, (first.gap, second.gap)))
    return Coverage(
        tuple(dict.fromkeys(first.kinds + second.kinds)),
        tuple(dict.fromkeys(first.named + second.named)),
        "; ".join(gaps),
    )


def _twins(best: Sequence[Event], other: Sequence[Event], coverage: Coverage) -> dict[int, int]:
    """For each event of `other` that `best` saw too, its place there. The surest pairs go first."""

    def watched(event: Event) -> Hashable | None:
        # A source that saw every call of a tool leaves room for no more, however the other one
        # spells the arguments: with defaults filled in, say, or cut to a length.
        return _name(event) if coverage.sees(event.kind, event.name) else None

    rounds: list[tuple[Likeness, Likeness]] = [
        (_args_and_result, _args_and_result),
        (_args, _args),
        (_name, _name_if_bare),
        (_name_if_bare, _name),
        (watched, watched),
    ]
    twins: dict[int, int] = {}
    for best_key, other_key in rounds:
        taken = set(twins.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, event in enumerate(best):
            if at not in taken and (key := best_key(event)) is not None:
                waiting[key].append(at)
        for at, event in enumerate(other):
            if at not in twins and (places := waiting.get(other_key(event))):
                twins[at] = places.popleft()
    return twins


def _name(event: Event) -> Hashable:
    return event.kind, event.name


def _name_if_bare(event: Event) -> Hashable | None:
    return _name(event) if event.args is None else None


def _args(event: Event) -> Hashable | None:
    return None if event.args is None else (_name(event), _by_value(event.args))


def _args_and_result(event: Event) -> Hashable | None:
    return None if event.result is None else (_name(event), _by_value([event.args, event.result]))


def _by_value(value: Any) -> Hashable:
    """A key under which 89 is 89.0 and key order means nothing, but 1 is not true."""
    if isinstance(value, dict):
        return frozenset((key, _by_value(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return list, *map(_by_value, value)
    if isinstance(value, bool):
        return bool, value
    return value if isinstance(value, Hashable) else repr(value)


def _interleave(
    best: Sequence[Event], other: Sequence[Event], twins: dict[int, int]
) -> tuple[Event, ...]:
    """An event that only `other` saw goes just ahead of the next one that both saw."""
    slots = [[event] for event in best]
    alone: list[Event] = []
    for at, event in enumerate(other):
        if at in twins:
            slots[twins[at]] = [*alone, _completed(best[twins[at]], event)]
            alone = []
        else:
            alone.append(event)
    return (*(event for slot in slots for event in slot), *alone)


def _completed(event: Event, twin: Event) -> Event:
    return replace(
        event,
        args=twin.args if event.args is None else event.args,
        result=twin.result if event.result is None else event.result,
        fabricated=event.fabricated or twin.fabricated,
        source=event.source or twin.source,
        error=event.error or twin.error,
    )
