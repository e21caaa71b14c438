"""What a reply says about how replies are read."""

from codecs import BOM_UTF8
from contextlib import suppress
from typing import Any

from sparring.apps.http.codec import parse_json
from sparring.apps.http.discovery.bodies import Guess
from sparring.apps.http.framing import EventBlocks, Framer
from sparring.apps.http.shape import likely_reply_path
from sparring.apps.protocols import NAMES, protocol_named
from sparring.apps.protocols.own_stream import DONE, is_json_lines, likely_selector, read_block
from sparring.apps.protocols.vercel import DATA_STREAM_LINE
from sparring.domain.paths import values_at

_THREAD_KEYS = (
    *("conversation_id", "conversationId", "thread_id", "threadId"),
    *("session_id", "sessionId", "chat_id", "chatId", "thread"),
)
_CALL_PATHS = ("tool_calls", "toolCalls", "message.tool_calls", "choices.0.message.tool_calls")
_CLOSING_WORDS = ("end", "done", "finish", "finished", "complete", "completed", "stop")


class Sample:
    """One reply, as the values that it holds."""

    def __init__(self, body: bytes, content_type: str) -> None:
        self._body = body = body.removeprefix(BOM_UTF8)
        self.values: list[Any] = []
        self.streamed = True
        with suppress(ValueError):
            if is_json_lines(content_type):
                self.values = [parse_json(line) for line in Framer().feed(body + b"\n")]
            elif content_type == "text/event-stream" or body.startswith((b"data:", b"event:")):
                events = [read_block(block, wants_text=True) for block in EventBlocks().feed(body)]
                self.values = [e for e in events if e is not None and e is not DONE]
            else:
                self.streamed = False
                self.values = [parse_json(body)]

    def protocol(self) -> str | None:
        if DATA_STREAM_LINE.match(self._body):
            return "vercel"
        for value in self.values[:3]:
            for name in NAMES if isinstance(value, dict) else ():
                if protocol_named(name).recognises(value):
                    return name
        return "sse" if self.streamed else None

    def reply(self, sent: str) -> Guess:
        if not self.streamed:
            path = likely_reply_path(self.values[0], sent) if self.values else None
            return {"reply": path} if path else {}
        selector = likely_selector(self.values) or {"path": "data"}
        last = self.values[-1] if self.values and isinstance(self.values[-1], dict) else {}
        for tag in ("event", "type"):
            if str(last.get(tag)).lower().endswith(_CLOSING_WORDS):
                selector["until"] = {tag: last[tag]}
        if last.get("done") is True:
            selector["until"] = {"done": True}
        return {"reply": selector}

    def thread_key(self) -> str | None:
        return self._first_of(_THREAD_KEYS, (str, int))

    def calls_path(self) -> str | None:
        return self._first_of(_CALL_PATHS, (list,))

    def _first_of(self, paths: tuple[str, ...], types: tuple[type, ...]) -> str | None:
        for path in paths:
            if any(isinstance(found, types) for v in self.values for found in values_at(v, path)):
                return path
        return None
