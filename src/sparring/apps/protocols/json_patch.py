"""RFC 6902 patches, with which an AG-UI agent updates the state that its client holds."""

from copy import deepcopy
from typing import Any


def patched(value: Any, operations: list[dict[str, Any]]) -> Any:
    """Changes `value` in place. As in AG-UI's own client, a patch that does not fit is dropped."""
    top = {"": value}
    try:
        for operation in operations:
            _apply(top, operation)
    except (LookupError, TypeError, ValueError):
        pass
    return top.get("")


def _apply(top: dict[str, Any], operation: dict[str, Any]) -> None:
    kind, new = operation["op"], operation.get("value")
    if kind in ("move", "copy"):
        source, key = _locate(top, operation["from"])
        new = source.pop(key) if kind == "move" else deepcopy(source[key])
    parent, key = _locate(top, operation["path"])
    if kind == "remove":
        del parent[key]
    elif kind == "test":
        if parent[key] != new:
            raise ValueError
    elif kind != "replace" and isinstance(parent, list):
        parent.insert(key, new)
    else:
        parent[key] = new


def _locate(top: dict[str, Any], pointer: str) -> tuple[Any, Any]:
    parent: Any = top
    key: Any = ""
    for step in pointer.split("/")[1:]:
        parent = parent[key]
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(parent, list):
            key = len(parent) if key == "-" else int(key)
    return parent, key
