"""Anthropic's Messages."""

from collections.abc import Mapping
from typing import Any

from sparring.apps.http.codec import as_text
from sparring.apps.http.placeholders import chat_messages
from sparring.apps.openai_messages import read_result
from sparring.apps.protocols.base import ACCEPT_STREAM, ANY_MODEL, Protocol, app_failed

_HEADERS = {**ACCEPT_STREAM, "anthropic-version": "2023-06-01"}
_MAX_TOKENS = 4096
_CUT_OFF = ("pause_turn", "model_context_window_exceeded", "schema_enforcement_failed")


class Anthropic(Protocol):
    """History is text alone: a call that has no result is refused by servers when sent back."""

    _bubble = 0
    """Text blocks in a row are one text, cut at its citations."""
    _stop_reason: str | None = None

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        kind = first.get("type")
        return kind == "message_start" or (kind == "message" and "stop_reason" in first)

    def headers(self) -> Mapping[str, str]:
        return _HEADERS

    def body(self) -> dict[str, Any]:
        messages = [m for m in chat_messages(self.scope.messages) if m["content"]]
        return {"model": ANY_MODEL, "max_tokens": _MAX_TOKENS, "messages": messages, "stream": True}

    def on_event(self, event: Any) -> None:
        kind, draft = event.get("type"), self.draft
        if kind == "content_block_delta":
            delta = event["delta"]
            if delta["type"] == "text_delta":
                draft.say(self._bubble, delta["text"])
            elif delta["type"] == "input_json_delta" and delta["partial_json"]:
                draft.by_id[event["index"]].fragments.append(delta["partial_json"])
        elif kind == "content_block_start":
            self._on_block(event["content_block"], event["index"])
        elif kind == "content_block_stop":
            if call := draft.by_id.pop(event["index"], None):
                call.whole = True
        elif kind == "message_start":
            # An app that runs its tools relays one message for each step.
            self._bubble += 1
            draft.reopen()
            self._stop_reason = None
        elif kind == "message_delta":
            self._stop_reason = event["delta"].get("stop_reason")
        elif kind == "message_stop":
            draft.complete = True
            draft.closed = self._stop_reason not in ("tool_use", "pause_turn")
        elif kind == "error":
            raise app_failed(event["error"])

    def on_document(self, document: Any) -> None:
        if document.get("error"):
            raise app_failed(document["error"])
        for index, block in enumerate(document["content"]):
            self._on_block(block, index)
        self._stop_reason = document.get("stop_reason")
        self.draft.close()

    def _on_block(self, block: dict[str, Any], index: int) -> None:
        kind, draft = block["type"], self.draft
        if kind == "text":
            draft.say(self._bubble, block.get("text"))
            return
        self._bubble += 1
        if kind.endswith("tool_use"):
            call = draft.open_call(str(block["id"]), block["name"], block.get("input", {}))
            draft.by_id[index] = call
        elif kind.endswith("tool_result") and block.get("tool_use_id") in draft.by_id:
            result = read_result(block.get("content"))
            error = as_text(result) if block.get("is_error") else None
            draft.by_id[block["tool_use_id"]].answer(result, error)

    def end_turn(self, acted: bool) -> str:
        if self._stop_reason in _CUT_OFF:
            raise app_failed(f"the reply stopped early, with `{self._stop_reason}`")
        return self.draft.text()
