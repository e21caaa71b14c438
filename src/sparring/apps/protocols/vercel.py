"""The Vercel AI SDK: its UI message stream, and version 4's data stream."""

import re
from typing import TYPE_CHECKING, Any

from sparring.apps.http.framing import Framer
from sparring.apps.protocols.base import KeepsHistory, Stream, new_id
from sparring.apps.protocols.vercel_data import DataMessage
from sparring.apps.protocols.vercel_ui import UiMessage

if TYPE_CHECKING:
    from aiohttp import ClientResponse

DATA_STREAM_LINE = re.compile(rb'[0-9a-k]:["{\[]')


class Vercel(KeepsHistory):
    """The version shows only in a reply, so the user's messages have `parts` and `content` both.

    A server whose validation refuses `content`, as pydantic-ai's does, is sent `parts` alone.
    """

    shows_every_call = True
    asks_approval = True

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        kind = first.get("type")
        return kind in ("start-step", "text-start", "tool-input-start", "tool-input-available") or (
            kind == "start" and first.keys() <= {"type", "messageId", "messageMetadata"}
        )

    def begin_turn(self) -> None:
        super().begin_turn()
        self._asked = {
            "id": new_id(),
            "role": "user",
            "parts": [{"type": "text", "text": self.said}],
        }
        if not self.learnt.get("parts only"):
            self._asked["content"] = self.said
        self.history.append(self._asked)
        self._refused = False
        self._ui = UiMessage(self.draft)
        self._data: DataMessage | None = None
        self._answering = False
        self.on_event = self._ui.take  # type: ignore[method-assign]  # a call less for each event

    def body(self) -> dict[str, Any]:
        body = {
            "id": self.scope.visit.thread,
            "messages": self.history,
            "trigger": "submit-message",
        }
        if self._answering:
            body |= {"messages": [*self.history, self._ui.message()], "messageId": self._ui.id}
        return body

    def steps_down(self, complaint: bytes) -> bool:
        ours = self.config.body is None and "content" in self._asked
        if ours and b'"extra_forbidden"' in complaint and b'"content"]' in complaint:
            del self._asked["content"]
            self.learnt["parts only"] = self._refused = True
        return self._refused

    def stream(self, start: bytes, response: "ClientResponse") -> Stream | None:
        if DATA_STREAM_LINE.match(start):
            self._data = DataMessage(self.draft)
            return Framer(), self._data.take
        return super().stream(start, response)

    def on_done(self) -> None:
        self.draft.closed = True
        self.draft.complete |= not self._ui.within_step

    def on_document(self, document: Any) -> None:
        self._ui.take_whole(document)

    def goes_on(self) -> bool:
        if self._refused:
            self._refused = False
            return True
        self._answering = self.config.approve is not None and self._ui.answer(self.approves)
        return self._answering

    def end_turn(self, acted: bool) -> str:
        message = (self._data or self._ui).message()
        if message["parts"]:
            self.history.append(message)
        return self.draft.text()
