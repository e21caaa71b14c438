"""OpenAI's Chat Completions."""

from typing import Any

from sparring.apps.http.placeholders import chat_messages
from sparring.apps.openai_messages import content_text, read_call, read_result
from sparring.apps.protocols.base import ANY_MODEL, Protocol, app_failed


class OpenAiChat(Protocol):
    """History is text alone: a call that has no result is refused by servers when sent back."""

    _step = 0

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        return isinstance(first.get("choices"), list) and (
            str(first.get("object")).startswith("chat.completion")
            or any(isinstance(c, dict) and "delta" in c for c in first["choices"])
        )

    def body(self) -> dict[str, Any]:
        return {"model": ANY_MODEL, "messages": chat_messages(self.scope.messages), "stream": True}

    def on_done(self) -> None:
        self.draft.close()

    def on_event(self, event: Any) -> None:
        if error := event.get("error"):
            raise app_failed(error)
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            if delta := choice.get("delta"):
                self._on_delta(delta)
            if reason := choice.get("finish_reason"):
                self._finish_step(reason)

    def on_document(self, document: Any) -> None:
        if error := document.get("error"):
            raise app_failed(error)
        choice = document["choices"][0]
        message = choice["message"]
        self.draft.say(0, content_text(message.get("content") or message.get("refusal")))
        legacy = message.get("function_call")
        for listed in message.get("tool_calls") or ([legacy] if legacy else ()):
            call = read_call(listed, 0)
            self.draft.open_call(listed.get("id"), call.name, call.args, whole=True)
        self._finish_step(choice.get("finish_reason"))

    def _on_delta(self, delta: dict[str, Any]) -> None:
        draft = self.draft
        if delta.get("role") == "tool":
            for call in reversed(draft.calls):
                if call.id == delta.get("tool_call_id"):
                    return call.answer(read_result(delta.get("content")))
            return None
        if text := delta.get("content") or delta.get("refusal"):
            draft.complete = False
            draft.say(self._step, text if isinstance(text, str) else content_text(text))
        for piece in delta.get("tool_calls") or ():
            self._on_call_piece(piece)
        if legacy := delta.get("function_call"):
            self._on_call_piece({"function": legacy})
        return None

    def _on_call_piece(self, piece: dict[str, Any]) -> None:
        key, function = (self._step, piece.get("index")), piece.get("function") or {}
        call, call_id = self.draft.by_id.get(key), piece.get("id")
        # Some servers number every call 0, and tell them apart by id alone.
        if call is None or (call_id and call_id != call.id and function.get("name")):
            call = self.draft.open_call(key, "", {})
            call.id = call_id or ""
        call.name = call.name or function.get("name") or ""
        if isinstance(arguments := function.get("arguments"), str):
            call.fragments.append(arguments)
        elif arguments is not None:
            call.args = arguments
        self.draft.complete = False

    def _finish_step(self, reason: str | None) -> None:
        if reason == "error":
            raise app_failed("its finish_reason is `error`")
        for call in reversed(self.draft.calls):
            if call.whole:
                break
            call.whole = True
        self._step += 1
        self.draft.complete = True
