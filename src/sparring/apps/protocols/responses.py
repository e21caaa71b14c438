"""OpenAI's Responses."""

from typing import Any

from sparring.apps.http.codec import as_text
from sparring.apps.openai_messages import content_text, read_arguments, read_result
from sparring.apps.protocols.base import ANY_MODEL, KeepsHistory, app_failed

_CALLS = ("function_call", "mcp_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class Responses(KeepsHistory):
    asks_approval = True

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        return first.get("object") == "response" or first.get("type") == "response.created"

    def begin_turn(self) -> None:
        super().begin_turn()
        self.history.append({"role": "user", "content": self.said})
        self._items: list[dict[str, Any]] = []
        self._round = 0

    def body(self) -> dict[str, Any]:
        return {"model": ANY_MODEL, "input": self.history, "stream": True}

    def on_event(self, event: Any) -> None:
        kind = event.get("type")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.draft.say((self._round, event.get("output_index", 0)), event["delta"])
        elif kind == "response.output_item.done":
            self._on_item(event["item"], event.get("output_index", 0))
        elif kind == "response.completed":
            self._on_response(event.get("response") or {})
        elif kind in ("response.failed", "response.incomplete"):
            raise _not_completed(event["response"])
        elif kind == "error" or event.get("error"):
            raise app_failed(event.get("error") or event)

    def on_document(self, document: Any) -> None:
        if document.get("error") or document.get("status", "completed") != "completed":
            raise _not_completed(document)
        self._on_response({"output": document["output"]})

    def _on_response(self, response: dict[str, Any]) -> None:
        """The closing event lists every item, which is all that some servers send."""
        done = {item.get("id") or as_text(item) for item in self._items}
        for index, item in enumerate(response.get("output") or ()):
            if (item.get("id") or as_text(item)) not in done:
                self._on_item(item, index)
        self.draft.close()

    def _on_item(self, item: dict[str, Any], index: int) -> None:
        draft, kind = self.draft, item.get("type", "message")
        self._items.append(item)
        if kind == "message" and (self._round, index) not in draft.bubbles:
            draft.say((self._round, index), content_text(item.get("content")))
        elif kind in _CALLS or kind == "mcp_approval_request":
            args = read_arguments(item.get("arguments", item.get("input")))
            call = draft.open_call(item.get("call_id") or item.get("id"), item["name"], args, True)
            call.withheld = kind == "mcp_approval_request"
            if kind == "mcp_call":
                error = item.get("error")
                call.answer(read_result(item.get("output")), as_text(error) if error else None)
        elif kind in _OUTPUTS and item["call_id"] in draft.by_id:
            draft.by_id[item["call_id"]].answer(read_result(item["output"]))

    def goes_on(self) -> bool:
        asked = [item["id"] for item in self._items if item.get("type") == "mcp_approval_request"]
        if not asked or self.config.approve is None:
            return False
        self.history += self._items
        self.history += [
            {"type": "mcp_approval_response", "approval_request_id": i, "approve": self.approves}
            for i in asked
        ]
        self._items = []
        self._round += 1
        return True

    def end_turn(self, acted: bool) -> str:
        text = self.draft.text()
        kinds = {item.get("type") for item in self._items}
        open_calls = any(not call.answered and not call.withheld for call in self.draft.calls)
        # Servers refuse a call that has no output, so such a turn goes back as text alone.
        if (
            kinds - {"message", "reasoning"}
            and not open_calls
            and "mcp_approval_request" not in kinds
        ):
            self.history += self._items
        elif text:
            self.history.append({"role": "assistant", "content": text})
        return text


def _not_completed(response: dict[str, Any]) -> Exception:
    details = response.get("incomplete_details") or {}
    reason = details.get("reason") or "no reason given"
    return app_failed(
        response.get("error") or f"the response is {response.get('status')}: {reason}"
    )
