"""A2A over JSON-RPC, versions 1.0 and 0.3."""

from collections.abc import Mapping
from typing import Any

from sparring.apps.openai_messages import read_result
from sparring.apps.protocols.base import ACCEPT_STREAM, Protocol, app_failed, new_id

_METHODS = {
    ("1.0", True): "SendStreamingMessage",
    ("1.0", False): "SendMessage",
    ("0.3", True): "message/stream",
    ("0.3", False): "message/send",
}
_VERSION_1 = {**ACCEPT_STREAM, "A2A-Version": "1.0"}
_UNKNOWN_METHOD = (-32600, -32601, -32009)
_UNSUPPORTED = -32004
_FAILURES = ("failed", "rejected", "canceled", "auth_required")
_KINDS = {"status-update": "statusUpdate", "artifact-update": "artifactUpdate"}


class A2a(Protocol):
    """It starts with 1.0 and a stream, and steps down when the server says that it has neither.

    Those refusals come before the agent runs, so the message still reaches it once.
    """

    _dialect = ("1.0", True)
    """The version, and whether to ask for a stream."""
    _context: str | None = None
    _task: str | None = None
    _waits_for_input = False
    _earlier: frozenset[Any] = frozenset()
    """The messages and artifacts of a task that goes on, which its snapshots repeat."""

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        return first.get("jsonrpc") == "2.0"

    def begin_turn(self) -> None:
        super().begin_turn()
        if not self._waits_for_input:
            self._task, self._earlier = None, frozenset()
        if len(self.scope.messages) == 1:
            self._dialect = self.learnt.get("dialect", self._dialect)
        self._message_id = new_id()
        self._heard: set[Any] = set()
        self._again = self._answered = self._in_task = False

    def headers(self) -> Mapping[str, str]:
        body = self.config.body
        if isinstance(body, dict):
            return ACCEPT_STREAM if "/" in str(body.get("method")) else _VERSION_1
        return _VERSION_1 if self._dialect[0] == "1.0" else ACCEPT_STREAM

    def body(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "ROLE_USER", "parts": [{"text": self.said}]}
        if self._dialect[0] == "0.3":
            parts = [{"kind": "text", "text": self.said}]
            message = {"kind": "message", "role": "user", "parts": parts}
        ids = {"messageId": self._message_id, "contextId": self._context, "taskId": self._task}
        message |= {name: value for name, value in ids.items() if value}
        method = _METHODS[self._dialect]
        return {"jsonrpc": "2.0", "id": new_id(), "method": method, "params": {"message": message}}

    def on_event(self, event: Any) -> None:
        if "error" in event and event["error"] is not None:
            return self._on_error(event["error"])
        result = event["result"]
        self._answered = True
        if "kind" in result:
            result = {_KINDS.get(result["kind"], result["kind"]): result}
        if update := result.get("artifactUpdate"):
            self._on_artifact(update["artifact"], update.get("append", False))
        elif update := result.get("statusUpdate"):
            self._on_status(update["status"], last=True)
            if update.get("final") and not self.draft.complete:
                raise app_failed(f"its last update has the state {update['status'].get('state')}")
        elif update := result.get("task"):
            self._on_task(update)
        elif update := result.get("message"):
            self._on_message(update)
            self.draft.complete |= not self._in_task  # a bare message is the whole reply
        else:
            return None
        self._context = update.get("contextId") or self._context
        if "message" not in result:
            self._in_task = True
            self._task = update.get("taskId") or update.get("id") or self._task
        return None

    def _on_error(self, error: dict[str, Any]) -> None:
        version, streams = self._dialect
        code, words = error.get("code"), str(error.get("message")).lower()
        if self._answered or self._context or self.config.body is not None:
            raise app_failed(error)
        if version == "1.0" and code in _UNKNOWN_METHOD:
            self._dialect = "0.3", streams
        elif streams and (code == _UNSUPPORTED or "streaming is not supported" in words):
            self._dialect = version, False
        else:
            raise app_failed(error)
        self._again = True
        self.draft.close()

    def goes_on(self) -> bool:
        again, self._again = self._again, False
        self.learnt["dialect"] = self._dialect
        return again

    def _on_task(self, task: dict[str, Any]) -> None:
        history = task.get("history") or []
        asked = (n + 1 for n, m in enumerate(history) if m.get("role") in ("ROLE_USER", "user"))
        for message in history[max(asked, default=0) :]:
            if message.get("messageId") not in self._earlier:
                self._on_message(message)
        for artifact in task.get("artifacts") or ():
            if (artifact.get("artifactId"), _text_of(artifact)) not in self._earlier:
                self._on_artifact(artifact, append=False)
        self._on_status(task["status"], last=False)

    def _on_status(self, status: dict[str, Any], last: bool) -> None:
        """`last` is false for a snapshot, which may still show how the turn before ended."""
        state = str(status.get("state")).removeprefix("TASK_STATE_").lower().replace("-", "_")
        message, draft = status.get("message"), self.draft
        if state in _FAILURES:
            raise app_failed(f"{_text_of(message or {}) or 'no reason given'} (task {state})")
        if message and message.get("messageId") in self._earlier and not last:
            return
        self._waits_for_input = state == "input_required"
        draft.complete = self._waits_for_input or state == "completed"
        draft.closed = draft.complete and last
        if message:
            self._on_message(message)

    def _on_message(self, message: dict[str, Any]) -> None:
        key = ("message", message.get("messageId"))
        text = self._take_parts(message.get("parts") or [])
        if message.get("role") in ("ROLE_USER", "user") or self.draft.bubbles.get(key) == [text]:
            return
        self._heard.add(key[1])
        self.draft.say(key, text)

    def _on_artifact(self, artifact: dict[str, Any], append: bool) -> None:
        key = ("artifact", artifact.get("artifactId"))
        if not append and key in self.draft.bubbles:
            self.draft.bubbles[key].clear()
        self.draft.say(key, self._take_parts(artifact["parts"]))

    def _take_parts(self, parts: list[dict[str, Any]]) -> str:
        """Their text. Tool calls are the data parts that Google's ADK marks as such."""
        texts = []
        for part in parts:
            if not (marks := part.get("metadata")):
                texts.append(part.get("text", ""))
            elif marks.get("adk_type") in ("function_call", "function_response"):
                self._take_call(marks["adk_type"], part["data"])
            elif not marks.get("adk_thought"):
                texts.append(part.get("text", ""))
        return "".join(texts)

    def _take_call(self, kind: str, data: dict[str, Any]) -> None:
        key = data.get("id") or data["name"]
        call = self.draft.by_id.get(key)
        if kind == "function_response":
            if call:
                call.answer(read_result(data.get("response")))
        elif call is None or "id" not in data or call.args != data.get("args", {}):
            self.draft.open_call(key, data["name"], data.get("args", {}), whole=True)

    def end_turn(self, acted: bool) -> str:
        bubbles: dict[Any, list[str]] = self.draft.bubbles
        texts = {key: "".join(pieces) for key, pieces in bubbles.items()}
        artifacts = {key[1]: text for key, text in texts.items() if key[0] == "artifact"}
        self._earlier |= self._heard | set(artifacts.items())
        # Agents often say in a status, whole or word by word, what they then give as an artifact.
        said, whole, at = set(artifacts.values()), "".join(artifacts.values()), 0
        for key in (key for key in texts if key[0] == "message"):
            if whole.startswith(texts[key], at):
                at += len(texts[key])
                del bubbles[key]
            elif texts[key] in said:
                del bubbles[key]
        return self.draft.text()


def _text_of(holder: dict[str, Any]) -> str:
    return "".join(part.get("text", "") for part in holder.get("parts") or ())
