"""RFC 6902 patches, with which an AG-UI agent updates the state that its client holds."""

from copy import copy
from typing import Any


def patched(value: Any, operations: list[dict[str, Any]]) -> Any:
    """As in AG-UI's own client, a patch that does not fit is dropped whole."""
    top = {"": value}
    try:
        for operation in operations:
            _apply(top, operation)
    except (LookupError, TypeError, ValueError):
        return value
    return top.get("")


def _apply(top: dict[str, Any], operation: dict[str, Any]) -> None:
    kind, new = operation["op"], operation.get("value")
    if kind in ("move", "copy"):
        source, key = _locate(top, operation["from"])
        new = source.pop(key) if kind == "move" else source[key]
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
    """Copies each container on the way, so that a change there shows nowhere else."""
    parent: Any = top
    key: Any = ""
    for step in pointer.split("/")[1:]:
        parent[key] = copy(parent[key])
        parent = parent[key]
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(parent, list):
            key = len(parent) if key == "-" else int(key)
    return parent, key
