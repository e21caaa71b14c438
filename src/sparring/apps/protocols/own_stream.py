"""`protocol: sse`: a stream of the app's own design, as server-sent events or lines of JSON."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sparring.apps.http.codec import as_text, parse_json
from sparring.apps.http.framing import EventBlocks, Framer, field
from sparring.apps.http.selectors import fits, reply_selector
from sparring.apps.http.shape import likely_reply_path, shape_of
from sparring.apps.protocols.base import ACCEPT_STREAM, Stream, app_failed
from sparring.apps.protocols.plain import Plain
from sparring.domain.errors import AppError
from sparring.domain.paths import values_at
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from aiohttp import ClientResponse

DONE: Any = object()
_SAMPLES = 200


class OwnStream(Plain):
    streams = True

    def begin_turn(self) -> None:
        super().begin_turn()
        reply = reply_selector(self.config)
        assert reply
        self._reply = reply
        self._streamed = False
        self._unspoken: list[Any] = []
        """Events from before the first text, for saying what there was when none comes."""

    def headers(self) -> Mapping[str, str]:
        return ACCEPT_STREAM

    def stream(self, start: bytes, response: "ClientResponse") -> Stream | None:
        if is_json_lines(response.content_type):
            self._streamed = True
            return Framer(), self._on_line
        self._streamed = not start.startswith((b"{", b"[", b"<"))
        return (EventBlocks(), self._on_block) if self._streamed else None

    def _on_line(self, line: bytes) -> Any:
        self.on_event(event := parse_json(line))
        return event

    def _on_block(self, block: bytes) -> Any:
        event = read_block(block, wants_text=self._reply.path == "data")
        if event is DONE:
            self.draft.closed = True
            self.draft.complete |= not self._reply.until
        elif event is not None:
            self.on_event(event)
            return event
        return None

    def on_event(self, event: Any) -> None:
        if isinstance(event, dict) and _is_failure(event):
            raise app_failed(event.get("error") or event)
        for text in self.texts_in(event):
            self.draft.say(0, text)
        if not self.draft.spoke and len(self._unspoken) < _SAMPLES:
            self._unspoken.append(event)
        if self._reply.until and fits(event, self._reply.until):
            self.draft.close()

    def on_end(self, cut: bool) -> None:
        self.draft.complete |= not cut and not self._reply.until

    def end_turn(self, acted: bool) -> str:
        if not self._streamed:
            return super().end_turn(acted)
        if self.draft.spoke:
            return self.draft.text()
        better = likely_selector(self._unspoken, sure=acted)
        if not better:
            return ""
        shapes = ", ".join(dict.fromkeys(map(shape_of, self._unspoken)))
        fitting = f" and fits {as_text(self._reply.where)}" if self._reply.where else ""
        raise AppError(
            f"no event of the stream has text at `{self._reply.path}`{fitting}; "
            f"its events are {excerpt(shapes)}; try `reply: {json.dumps(better)}`"
        )


def _is_failure(event: dict[str, Any]) -> bool:
    """An event of another named kind, such as a tool's result, may hold an error of its own."""
    if "event" in event or "type" in event:
        return event.get("event") == "error" or event.get("type") == "error"
    return bool(event.get("error"))


def is_json_lines(content_type: str) -> bool:
    return content_type.endswith(("ndjson", "jsonl", "jsonlines"))


def read_block(block: bytes, wants_text: bool) -> Any:
    """An event's JSON, with its SSE name as `event` unless it has one. Bare text is at `data`."""
    if block[:6] == b"data: " and block.find(b"\n") < 0:
        name, data = b"", block[6:]
    else:
        name, data = field(block, b"event"), field(block, b"data")
    if data == b"[DONE]":
        return DONE
    if not data and not name:
        return None
    try:
        event = parse_json(data) if data.lstrip().startswith((b"{", b"[", b'"')) else data.decode()
    except ValueError:
        if not wants_text and name != b"error":
            raise
        event = data.decode()
    if isinstance(event, str):
        event = {"data": event}
    if name and isinstance(event, dict):
        event.setdefault("event", name.decode())
    return event


def likely_selector(events: list[Any], sure: bool = False) -> dict[str, Any] | None:
    """The `reply` that gathers the most text, from events that are not named as an aside."""
    votes: dict[tuple[str, str, str], int] = {}
    for event in events:
        if path := likely_reply_path(event, sure=sure):
            tags = [k for k in ("event", "type") if isinstance(event, dict) and k in event]
            vote = (path, tags[0], as_text(event[tags[0]])) if tags else (path, "", "")
            usual = likely_reply_path(event, sure=True) is not None
            votes[vote] = votes.get(vote, 0) + (10 if usual else 1) * _length(event, path)
    if not votes:
        return None
    path, tag, kind = max(votes, key=lambda vote: (_rank(vote[2]), votes[vote]))
    return {"path": path, "where": {tag: kind}} if tag else {"path": path}


def _length(event: Any, path: str) -> int:
    return sum(len(text) for text in values_at(event, path) if isinstance(text, str))


def _rank(kind: str) -> int:
    if re.search(
        "status|progress|think|reason|thought|tool|step|log|debug|meta|source", kind, re.I
    ):
        return -1
    return 1 if re.search("token|delta|chunk", kind, re.I) else 0
