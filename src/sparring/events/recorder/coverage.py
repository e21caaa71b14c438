"""What a recorder can vouch for in a turn, and the line to add for the rest."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from sparring.domain.transcript import Coverage, EventKind
from sparring.events.recorder.messages import Close

ANY_WRITE: tuple[EventKind, str] = ("write", "")
"""An app that marks its writes can tell that it made none, but not of a name it never marks."""

_LINES = {
    "python": (
        "`@sparring.tool`, or a whole list with `sparring.tools(functions)`",
        '`sparring.read("NAME")` or `sparring.wrote("NAME")`',
        '`sparring.record(reads=["NAME"], writes=["NAME"])`',
    ),
    "node": (
        '`tool("NAME", fn)`, or a whole set with `tools({...})`',
        '`read("NAME")` or `wrote("NAME")`',
        '`record({reads: ["NAME"], writes: ["NAME"]})`',
    ),
}


class Marked:
    """The reads and writes that the app is known to mark. A mark is in its code, so one that first
    runs in a later turn, or in another worker, would have been seen in every turn."""

    def __init__(self) -> None:
        self.reads: dict[str, None] = {}
        self.writes: dict[str, None] = {}

    def learn(self, close: Close) -> None:
        self.reads.update(dict.fromkeys(close.reads))
        self.writes.update(dict.fromkeys(close.writes))


def coverage_of(close: Close, marked: Marked, lost: Mapping[EventKind, str]) -> Coverage:
    watched: dict[EventKind, Iterable[str]] = {
        "tool": close.tools,
        "read": marked.reads,
        "write": marked.writes,
    }
    named = [(kind, n) for kind, names in watched.items() if kind not in lost for n in names]
    if marked.writes and "write" not in lost:
        named.append(ANY_WRITE)
    return Coverage(
        kinds=() if "error" in lost else ("error",),
        named=tuple(named),
        gap=lost_gap(*next(iter(lost.items()))) if lost else _limits(close.language, bool(named)),
    )


def lost_gap(kind: EventKind, name: str) -> str:
    what = "a logged error" if kind == "error" else f"the {kind} {name}"
    return (
        f"{what} came from outside any request, or after its request had ended (a queue's "
        "worker, say), so the recorder cannot tell whose it was; do that work within the request"
    )


@lru_cache
def _limits(language: str, sees_more: bool) -> str:
    wrap, mark, declare = _LINES[language]
    sees = "only what the app wraps or marks" if sees_more else "only logged errors by itself"
    return (
        f"the recorder sees {sees}: wrap a tool with {wrap}; mark a read or write with {mark}, "
        f"and declare it with {declare}"
    )
