"""What this process is able to watch: its wrapped tools, and its reads and writes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sparring.trace.signature import Signature

MOST_NAMES = 1000  # an app may build names from ids

recording = False
tools: dict[str, Signature] = {}
names: dict[str, set[str]] = {"read": set(), "write": set()}


def learn(kind: str, name: str) -> None:
    if len(names[kind]) < MOST_NAMES:
        names[kind].add(name)


def in_use() -> bool:
    return bool(recording or tools or names["read"] or names["write"])


def closing_message() -> dict[str, Any]:
    return {
        "op": "close",
        "language": "python",
        "tools": list(tools),
        "reads": list(names["read"]),
        "writes": list(names["write"]),
    }


def specs() -> list[dict[str, Any]]:
    return [signature.spec for signature in list(tools.values())]
