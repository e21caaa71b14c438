"""Find the line of a key in a YAML or JSON file. Only errors pay for this."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import yaml

from sparring.project.trees import Keys


def line_of(raw: bytes, is_json: bool, keys: Keys) -> int:
    """The line of the deepest of these keys that the file has."""
    lines = _lines(raw, is_json, len(keys))
    while keys and keys not in lines:
        keys = keys[:-1]
    return lines.get(keys, 1)


@lru_cache(maxsize=8)
def _lines(raw: bytes, is_json: bool, depth: int) -> dict[Keys, int]:
    if is_json:  # JSON is YAML, but for tabs and escaped surrogate pairs
        raw = raw.replace(b"\t", b" ").replace(b"\\u", b"_u")
    next_event: Callable[[], Any] = yaml.CBaseLoader(raw).get_event
    lines: dict[Keys, int] = {}

    def visit(event: Any, keys: Keys) -> None:
        lines.setdefault(keys, event.start_mark.line + 1)
        if not depth or not isinstance(event, yaml.CollectionStartEvent):
            return
        if len(keys) == depth:
            _skip_collection(next_event)
            return
        at = 0
        while not isinstance(child := next_event(), yaml.CollectionEndEvent):
            if isinstance(event, yaml.MappingStartEvent):
                lines[(*keys, child.value)] = child.start_mark.line + 1
                visit(next_event(), (*keys, child.value))
            else:
                visit(child, (*keys, at))
                at += 1

    with suppress(yaml.YAMLError, StopIteration):
        visit(next(e for e in iter(next_event, None) if isinstance(e, yaml.NodeEvent)), ())
    return lines


def _skip_collection(next_event: Callable[[], Any]) -> None:
    still_open = 1
    while still_open:
        event = next_event()
        if not isinstance(event, yaml.ScalarEvent):
            still_open += isinstance(event, yaml.CollectionStartEvent)
            still_open -= isinstance(event, yaml.CollectionEndEvent)
