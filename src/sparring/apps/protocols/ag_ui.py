"""AG-UI."""

from typing import Any

from sparring.apps.http.codec import as_text, whole_text
from sparring.apps.openai_messages import content_text, read_arguments, read_result
from sparring.apps.protocols.base import KeepsHistory, app_failed, new_id
from sparring.apps.protocols.draft import Call
from sparring.apps.protocols.json_patch import patched


class AgUi(KeepsHistory):
    shows_every_call = True
    asks_approval = True
    _state: Any = None

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        return first.get("type") == "RUN_STARTED"

    def begin_turn(self) -> None:
        super().begin_turn()
        self.history.append({"id": new_id(), "role": "user", "content": self.said})
        self._messages: dict[Any, dict[str, Any]] = {}
        """This turn's, by id. Their text and calls are filled in by `_so_far`."""
        self._hidden: set[Any] = set()
        self._speaker: Any = None
        self._caller: Any = None
        self._interrupts: list[dict[str, Any]] = []
        self._resume: list[dict[str, Any]] = []

    def body(self) -> dict[str, Any]:
        return {
            "threadId": self.scope.visit.thread,
            "runId": self.scope.uuid(),
            "messages": self.history + self._so_far(with_open_calls=True),
            "state": {} if self._state is None else self._state,
            "tools": [],
            "context": [],
            "forwardedProps": {},
            **({"resume": self._resume} if self._resume else {}),
        }

    def on_event(self, event: Any) -> None:
        kind = event["type"]
        if kind in ("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK", "TEXT_MESSAGE_START"):
            speaker = event.get("messageId") or self._speaker
            if speaker not in self._messages:
                self._start_message(speaker, event.get("role"))
            self._speaker = speaker
            if speaker not in self._hidden:
                self.draft.say(speaker, event.get("delta"))
        elif kind.startswith("TOOL_CALL_"):
            self._on_tool(kind, event)
        elif kind == "STATE_SNAPSHOT":
            self._state = event["snapshot"]
        elif kind == "STATE_DELTA":
            self._state = patched({} if self._state is None else self._state, event["delta"])
        elif kind == "MESSAGES_SNAPSHOT":
            self._on_snapshot(event["messages"])
        elif kind == "RUN_STARTED":
            self.draft.reopen()
        elif kind == "RUN_FINISHED":
            self._on_finish(event.get("outcome") or {})
        elif kind == "RUN_ERROR":
            raise app_failed(event)

    def _start_message(self, message_id: Any, role: str | None) -> None:
        self._messages[message_id] = {"id": message_id or new_id(), "role": "assistant"}
        if role not in (None, "assistant"):
            self._hidden.add(message_id)

    def _on_tool(self, kind: str, event: dict[str, Any]) -> None:
        call_id = event.get("toolCallId") or self._caller
        call = self.draft.by_id.get(call_id)
        if event.get("toolCallName") and (call is None or call.answered):
            call = self._open_call(call_id, event["toolCallName"], event.get("parentMessageId"))
        elif kind == "TOOL_CALL_START" and call:
            call.fragments.clear()  # a resumed run may announce its call again
        if call is None:
            return  # a result for a call of an earlier turn
        self._caller = call_id
        if kind == "TOOL_CALL_RESULT":
            self._on_result(call, event.get("messageId"), event["content"])
        elif event.get("delta"):
            call.fragments.append(event["delta"])
        # END may come before the arguments, so only arguments that parse show a whole call.
        if kind == "TOOL_CALL_END" and call.fragments:
            call.whole = isinstance(call.arguments(), dict)

    def _open_call(self, call_id: str, name: str, parent: str | None) -> Call:
        call = self.draft.open_call(call_id, name, {})
        parent = parent or new_id()
        message = self._messages.setdefault(parent, {"id": parent, "role": "assistant"})
        message.setdefault("toolCalls", []).append(call)
        return call

    def _on_result(self, call: Call, message_id: str | None, content: Any) -> None:
        call.answer(read_result(content))
        result = {"id": message_id or new_id(), "role": "tool", "content": content}
        self._messages[len(self._messages), call.id] = {**result, "toolCallId": call.id}

    def _on_snapshot(self, messages: list[dict[str, Any]]) -> None:
        """Some agents show a call, or all of a reply, only in a snapshot of the conversation."""
        start = max((n + 1 for n, m in enumerate(messages) if m["role"] == "user"), default=0)
        streamed = set(map("".join, self.draft.bubbles.values()))
        for message in messages[start:]:
            if message["role"] == "tool":
                call = self.draft.by_id.get(message.get("toolCallId"))
                if call and not call.answered:
                    self._on_result(call, message["id"], message.get("content"))
            elif message["role"] == "assistant":
                text = content_text(message.get("content"))
                if text and text not in streamed and message["id"] not in self.draft.bubbles:
                    self._messages.setdefault(
                        message["id"], {"id": message["id"], "role": "assistant"}
                    )
                    self.draft.say(message["id"], text)
                for listed in message.get("toolCalls") or ():
                    if listed["id"] not in self.draft.by_id:
                        function = listed["function"]
                        call = self._open_call(listed["id"], function["name"], message["id"])
                        call.args, call.whole = read_arguments(function.get("arguments")), True

    def _on_finish(self, outcome: dict[str, Any]) -> None:
        if outcome.get("type") == "cancelled":
            raise app_failed("the run was cancelled")
        self._interrupts = outcome.get("interrupts") or []
        for interrupt in self._interrupts:
            if call := self.draft.by_id.get(interrupt.get("toolCallId")):
                call.withheld = True
            else:
                self.draft.say(new_id(), interrupt.get("message"))  # a question to the user
        self.draft.close()

    def goes_on(self) -> bool:
        asking = [i for i in self._interrupts if i.get("toolCallId") in self.draft.by_id]
        if not asking or self.config.approve is None:
            return False
        payload = {"approved": self.approves}
        self._resume = [
            {"interruptId": i["id"], "status": "resolved", "payload": payload} for i in asking
        ]
        for interrupt in asking:
            self.draft.by_id[interrupt["toolCallId"]].withheld = not self.approves
        return True

    def end_turn(self, acted: bool) -> str:
        self.history += self._so_far(with_open_calls=False)
        return self.draft.text()

    def _so_far(self, with_open_calls: bool) -> list[dict[str, Any]]:
        """This turn's messages. Servers refuse a later turn while a call in it has no result."""
        messages = []
        for key, known in self._messages.items():
            message = {k: v for k, v in known.items() if k != "toolCalls"}
            if key in self.draft.bubbles:
                message["content"] = whole_text("".join(self.draft.bubbles[key]))
            if calls := [c for c in known.get("toolCalls", ()) if c.answered or with_open_calls]:
                message["toolCalls"] = [_as_sent(call) for call in calls]
            if "content" in message or calls:
                messages.append(message)
        return messages


def _as_sent(call: Call) -> dict[str, Any]:
    function = {"name": call.name, "arguments": as_text(call.arguments())}
    return {"id": call.id, "type": "function", "function": function}
