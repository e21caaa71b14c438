"""What a JSON value looks like, and where its reply probably is."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

_REPLY_KEYS = (
    *("reply", "answer", "response", "content", "text", "output", "message", "completion"),
    *("result", "delta", "token", "chunk", "replies", "responses", "messages", "data"),
)
_NEVER_THE_REPLY = (
    *("id", "role", "type", "event", "status", "model", "object", "name", "mode", "reason"),
    *("error", "detail", "args", "arguments", "calls", "url", "reasoning", "thinking"),
)
_DEPTH = 6
_WIDTH = 12


def shape_of(value: Any, depth: int = 4) -> str:
    """Keys and types, with no values: those may be secret."""
    if isinstance(value, dict):
        shown = islice(value.items(), _WIDTH if depth else 0)
        fields = [f"{key}: {shape_of(child, depth - 1)}" for key, child in shown]
        return "{" + ", ".join(fields + ["..."] * (len(fields) < len(value))) + "}"
    if isinstance(value, list):
        items = [shape_of(item, depth - 1) for item in value[: 1 if depth else 0]]
        return "[" + ", ".join(items + ["..."] * (len(items) < len(value))) + "]"
    if isinstance(value, str):
        return "text" if value.strip() else "empty text"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return "number"


def likely_reply_path(value: Any, sent: str = "", *, sure: bool = False) -> str | None:
    """The path of the text that is most like a reply. `sure` takes only the usual names."""
    best: tuple[tuple[bool, bool, int, int], str] | None = None
    for steps, text in islice(_texts(value, ()), 2000):
        keys = [step.lower() for step in steps if step not in ("*", "-1", "0")]
        if not text.strip() or any(_never_the_reply(key) for key in keys):
            continue
        usual = not keys or keys[-1] in _REPLY_KEYS
        rank = _REPLY_KEYS.index(keys[-1]) if keys and usual else 0
        score = (
            text != sent,
            usual,
            -len(keys) * len(_REPLY_KEYS) - rank if usual else 0,
            len(text),
        )
        if steps and (usual or not sure) and (best is None or score > best[0]):
            best = score, ".".join(steps)
    return best[1] if best else None


def _never_the_reply(key: str) -> bool:
    return key.rpartition("_")[2] in _NEVER_THE_REPLY or key.endswith(("id", "calls"))


def _texts(value: Any, at: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield at, value
    elif len(at) >= _DEPTH:
        return
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _texts(child, (*at, key))
    elif isinstance(value, list) and value:
        if at[-1:] == ("choices",):
            yield from _texts(value[0], (*at, "0"))
        elif any(isinstance(item, dict) and _is_users(item) for item in value):
            yield from _texts(value[-1], (*at, "-1"))  # the whole history, sent back
        else:
            for item in value:
                yield from _texts(item, (*at, "*"))


def _is_users(message: dict[str, Any]) -> bool:
    return message.get("role", message.get("type")) in ("user", "human")
