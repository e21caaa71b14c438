"""Dotted paths into JSON values, and equality as JSON sees it."""

from typing import Any


def values_at(value: Any, path: str) -> list[Any]:
    """Every value at `path`. `-1` is the last item, `*` every item, and "" the value itself."""
    found = [value]
    for step in path.split(".") if path else ():
        found = [child for parent in found for child in _children(parent, step)]
    return found


def _children(parent: Any, step: str) -> list[Any]:
    if isinstance(parent, dict):
        if step in parent:
            return [parent[step]]
        return list(parent.values()) if step == "*" else []
    if not isinstance(parent, list):
        return []
    if step == "*":
        return parent
    is_index = step.removeprefix("-").isdecimal() and len(step) < 20
    if is_index and -len(parent) <= int(step) < len(parent):
        return [parent[int(step)]]
    return []


def same_value(left: Any, right: Any) -> bool:
    """89 equals 89.0, but neither "89" nor, as Python would have it, is 1 equal to true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[k], right[k]) for k in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same_value, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
