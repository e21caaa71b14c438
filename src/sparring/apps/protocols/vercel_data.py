"""One assistant message of the AI SDK 4 data stream, whose lines are `code:JSON`."""

from typing import Any

from sparring.apps.http.codec import parse_json, whole_text
from sparring.apps.protocols.base import app_failed, new_id
from sparring.apps.protocols.draft import Call, Draft


class DataMessage:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._id = new_id()
        self._step = 0
        self._calls: list[tuple[int, Call]] = []

    def take(self, line: bytes) -> Any:
        code, value, draft = line[:2], parse_json(line[2:]), self._draft
        if code == b"0:":
            draft.say(self._step, value)
        elif code == b"9:":
            call = draft.open_call(value["toolCallId"], value["toolName"], value["args"], True)
            self._calls.append((self._step, call))
        elif code == b"a:":
            if answered := draft.by_id.get(value["toolCallId"]):
                answered.answer(value.get("result"))
        elif code == b"f:":
            self._id, draft.complete = value.get("messageId") or self._id, False
        elif code == b"e:":
            self._step += not value.get("isContinued")
        elif code == b"3:":
            raise app_failed(value or "no message; the route hides it")
        elif code == b"d:":
            if value.get("finishReason") == "error":
                raise app_failed("its finishReason is `error`")
            draft.complete = True
        return value

    def message(self) -> dict[str, Any]:
        """Without the calls that have no result, which a server would refuse."""
        steps: dict[Any, list[dict[str, Any]]] = {
            step: [{"type": "text", "text": whole_text("".join(pieces))}]
            for step, pieces in self._draft.bubbles.items()
        }
        invocations = []
        for step, call in self._calls:
            if call.answered:
                named = {"toolCallId": call.id, "toolName": call.name, "args": call.args}
                invocations.append(
                    {"state": "result", "step": step, **named, "result": call.result}
                )
                part = {"type": "tool-invocation", "toolInvocation": invocations[-1]}
                steps.setdefault(step, []).append(part)
        return {
            "id": self._id,
            "role": "assistant",
            "content": self._draft.text(),
            "parts": [p for step in sorted(steps) for p in ({"type": "step-start"}, *steps[step])],
            **({"toolInvocations": invocations} if invocations else {}),
        }
