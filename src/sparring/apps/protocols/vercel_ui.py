"""One assistant message of the AI SDK's UI message stream, built as `useChat` builds it."""

from typing import Any

from sparring.apps.http.codec import whole_text
from sparring.apps.protocols.base import app_failed, new_id
from sparring.apps.protocols.draft import Draft

_SHOWN_AS_SENT = (
    *("source-url", "source-document", "file", "reasoning-file"),
    *("custom", "steering-message"),
)
_AWAITS_THE_CLIENT = ("input-streaming", "input-available", "approval-requested")
_KEPT_WITH_APPROVAL = {
    **{key: key for key in ("signature", "inputSchemaInput", "isAutomatic")},
    "approvalId": "id",
    "approvalDescriptor": "descriptor",
    "reason": "requestReason",
}
_KEPT_WITH_STEP = {"runningToolResults", "lateToolCallIds"}


class UiMessage:
    def __init__(self, draft: Draft) -> None:
        self.id = new_id()
        self._draft = draft
        self._metadata: dict[str, Any] = {}
        self._parts: list[dict[str, Any]] = []
        self._open: dict[tuple[str, Any], dict[str, Any]] = {}
        self._texts: dict[Any, int] = {}
        """For each text part that is open, its place in `_parts`, which names its bubble."""
        self._step = (0, 0)
        self.within_step = False

    def take(self, event: Any) -> None:
        kind = event["type"]
        if kind == "text-delta":
            try:
                bubble = self._texts[event.get("id")]
            except KeyError:
                bubble = self._start_text(event)
            self._draft.say(bubble, event["delta"])
        elif kind.startswith("tool-"):
            self._take_tool(kind, event)
        elif kind.startswith(("text-", "reasoning-")) and kind not in _SHOWN_AS_SENT:
            self._take_words(kind, event)
        elif kind in _SHOWN_AS_SENT or kind.startswith("data-"):
            self._take_data(kind, event)
        else:
            self._take_control(kind, event)

    def _take_control(self, kind: str, event: dict[str, Any]) -> None:
        draft = self._draft
        if isinstance(metadata := event.get("messageMetadata"), dict):
            self._metadata |= metadata
        if kind == "start":
            self.id, draft.complete = event.get("messageId") or self.id, False
        elif kind == "start-step":
            self._parts.append({"type": "step-start"})
            self._step, draft.complete = (len(self._parts), len(draft.calls)), False
            self.within_step = True
        elif kind == "finish-step":
            for key in event.keys() & _KEPT_WITH_STEP:
                self._parts[self._step[0] - 1].setdefault(key, []).extend(event[key])
            self.within_step = False
        elif kind == "reset-step":
            self._withdraw_step()
        elif kind == "error":
            raise app_failed(event.get("errorText") or event)
        elif kind == "abort" or (kind == "finish" and event.get("finishReason") == "error"):
            raise app_failed(event.get("reason") or f"the stream ended with {event}")
        elif kind == "finish":
            draft.complete = True

    def _withdraw_step(self) -> None:
        """A tool that has given its result did run, whatever becomes of the step."""
        parts, calls = self._step
        for bubble in range(parts, len(self._parts)):
            self._draft.bubbles.pop(bubble, None)
        withdrawn = set(map(id, self._parts[parts:]))
        self._open = {key: part for key, part in self._open.items() if id(part) not in withdrawn}
        del self._parts[parts:]
        self._draft.calls[calls:] = [call for call in self._draft.calls[calls:] if call.answered]
        self._texts.clear()

    def _start_text(self, event: dict[str, Any]) -> int:
        self._draft.complete = False
        self._texts[event.get("id")] = len(self._parts)
        self._parts.append({"type": "text", "state": "done"})
        return len(self._parts) - 1

    def _take_words(self, kind: str, event: dict[str, Any]) -> None:
        key = ("reasoning", event.get("id"))
        if kind == "text-start":
            part = self._parts[self._start_text(event)]
        elif kind == "text-end" and event.get("id") in self._texts:
            part = self._parts[self._texts.pop(event.get("id"))]
        elif kind == "reasoning-start":
            part = self._add(key, {"type": "reasoning", "text": [], "state": "done"})
        elif kind.startswith("reasoning-") and key in self._open:
            part = self._open[key]
            part["text"].append(event.get("delta", ""))
        else:
            return
        if event.get("providerMetadata"):
            part["providerMetadata"] = event["providerMetadata"]

    def _take_data(self, kind: str, event: dict[str, Any]) -> None:
        if event.get("transient"):
            return
        key = (kind, event.get("id"))
        if "id" in event and key in self._open:
            self._open[key].update(event)
        else:
            self._add(key, event)

    def _add(self, key: tuple[str, Any], part: dict[str, Any]) -> dict[str, Any]:
        self._open[key] = part
        self._parts.append(part)
        return part

    def _take_tool(self, kind: str, event: dict[str, Any]) -> None:
        if kind in ("tool-input-start", "tool-input-available", "tool-input-error"):
            return self._take_input(kind, event)
        if kind == "tool-approval-response":  # the server decided by itself
            return self._respond(self._open["approval", event["approvalId"]], event["approved"])
        if not kind.startswith(("tool-output-", "tool-approval-")):
            return None
        call, part = self._draft.by_id[event["toolCallId"]], self._open["tool", event["toolCallId"]]
        if kind == "tool-approval-request":
            part["state"] = "approval-requested"
            part["approval"] = {to: event[k] for k, to in _KEPT_WITH_APPROVAL.items() if k in event}
            self._open["approval", event["approvalId"]] = part
            call.withheld = True
        elif kind == "tool-output-denied":
            part["state"], call.withheld = "output-denied", True
        elif kind == "tool-output-error":
            part |= {"state": "output-error", "errorText": event["errorText"]}
            call.answer(error=str(event["errorText"]))
        elif kind == "tool-output-available":
            part |= {"state": "output-available", "output": event.get("output")}
            call.answer(event.get("output"))
            call.withheld = False
        return None

    def _take_input(self, kind: str, event: dict[str, Any]) -> None:
        call_id, name = event["toolCallId"], event["toolName"]
        key = ("tool", call_id)
        if key not in self._open or self._draft.by_id[call_id].answered:
            self._draft.open_call(call_id, name).withheld = True  # until its input has come
            dynamic = {"type": "dynamic-tool", "toolName": name}
            named = dynamic if event.get("dynamic") else {"type": f"tool-{name}"}
            self._add(key, {**named, "toolCallId": call_id, "state": "input-streaming"})
        call, part = self._draft.by_id[call_id], self._open[key]
        if event.get("providerExecuted"):
            part["providerExecuted"] = True
        if event.get("providerMetadata"):
            part["callProviderMetadata"] = event["providerMetadata"]
        if kind != "tool-input-start":
            call.args, call.whole, call.withheld = event.get("input"), True, False
            part |= {"state": "input-available", "input": call.args}
        if kind == "tool-input-error":
            call.answer(error=str(event["errorText"]))
            part |= {"state": "output-error", "errorText": event["errorText"]}

    def _respond(self, part: dict[str, Any], approved: bool) -> None:
        part["state"] = "approval-responded"
        part["approval"]["approved"] = approved
        self._draft.by_id[part["toolCallId"]].withheld = not approved

    def answer(self, approved: bool) -> bool:
        """Answer every request for approval. Returns whether there was one."""
        asking = [part for part in self._parts if part.get("state") == "approval-requested"]
        for part in asking:
            self._respond(part, approved)
        return bool(asking)

    def take_whole(self, message: dict[str, Any]) -> None:
        """A finished `UIMessage`, from a route that does not stream."""
        if message.get("error"):
            raise app_failed(message["error"])
        self.id = message.get("id") or self.id
        for part in message["parts"]:
            kind = part["type"]
            if kind == "text":
                self._draft.say(len(self._parts), part["text"])
            elif kind == "dynamic-tool" or kind.startswith("tool-"):
                name = part.get("toolName") or kind.removeprefix("tool-")
                call = self._draft.open_call(part["toolCallId"], name, part.get("input"))
                call.answer(part.get("output"), part.get("errorText"))
                call.withheld = part.get("state") in ("approval-requested", "output-denied")
            self._parts.append(part)
        self._draft.close()

    def message(self) -> dict[str, Any]:
        """Without the calls that await the client: a server refuses a call that has no result."""
        parts = []
        for bubble, part in enumerate(self._parts):
            if part["type"] in ("text", "reasoning"):
                pieces = self._draft.bubbles.get(bubble) or part.get("text", ())
                parts.append({**part, "text": whole_text("".join(pieces))})
            elif part.get("state") not in _AWAITS_THE_CLIENT:
                parts.append(part)
        metadata = {"metadata": self._metadata} if self._metadata else {}
        return {"id": self.id, "role": "assistant", "parts": parts, **metadata}
