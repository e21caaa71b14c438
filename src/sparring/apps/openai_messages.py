"""OpenAI-style messages and tool calls, read into text and events."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from sparring.apps.http.codec import as_text, parse_embedded
from sparring.domain.transcript import Event

BETWEEN_BUBBLES = "\n\n"
_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")
_ARGUMENT_KEYS = ("args", "arguments", "input", "parameters")


def read_messages(messages: Iterable[Any], turn: int) -> tuple[str, list[Event]]:
    """What the assistant said, and the calls it made. Other roles' words are passed over.

    A result goes to the nearest call before it with that id, since models reuse ids.
    Raises `ValueError`, saying which message is not of this form.
    """
    said: list[str] = []
    events: list[Event] = []
    unanswered: dict[str, list[int]] = {}
    for message in messages:
        if not isinstance(message, Mapping):
            raise ValueError(f"a message must be an object, not {type(message).__name__}")
        role = message.get("role", "assistant")
        if role == "assistant":
            said.append(content_text(message.get("content") or message.get("refusal")))
            for call in _calls_in(message):
                events.append(read_call(call, turn))
                key = str(call.get("id") or events[-1].name)
                unanswered.setdefault(key, []).append(len(events) - 1)
        elif role in ("tool", "function") and (
            waiting := unanswered.get(str(message.get("tool_call_id") or message.get("name")))
        ):
            at = waiting.pop()
            events[at] = replace(events[at], result=read_result(message.get("content")))
    return BETWEEN_BUBBLES.join(filter(None, said)), events


def _calls_in(message: Mapping[str, Any]) -> list[Any]:
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list | tuple):
        raise ValueError("`tool_calls` must be a list")
    return [*calls, legacy] if (legacy := message.get("function_call")) else list(calls)


def read_call(call: Any, turn: int) -> Event:
    """A call as `{name, args}` or as `{function: {name, arguments}}`. Raises `ValueError`."""
    inner = (call.get("function") or call.get("custom")) if isinstance(call, Mapping) else None
    fields = inner if isinstance(inner, Mapping) else call
    name = fields.get("name") if isinstance(fields, Mapping) else None
    if not name or not isinstance(name, str):
        raise ValueError("a tool call needs `name`, or `function.name`")
    args = next((fields[key] for key in _ARGUMENT_KEYS if key in fields), None)
    result = read_result(call.get("result", call.get("output")))
    return Event(turn, "tool", name, read_arguments(args), result)


def read_arguments(args: Any) -> Any:
    """Arguments, parsed if they came as JSON text. Text that is no JSON stays text."""
    return {} if args == "" else parse_embedded(args)


def read_result(content: Any) -> Any:
    """A tool's result, out of its text parts and its JSON text."""
    if isinstance(content, list) and content and all(map(_is_text_part, content)):
        content = content_text(content)
    return parse_embedded(content)


def content_text(content: Any) -> str:
    """The text of a message's content, without reasoning or images. Raises `ValueError`."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise ValueError(f"content must be text or a list of parts, not {type(content).__name__}")
    return "".join(
        part if isinstance(part, str) else as_text(part.get("text") or part.get("refusal") or "")
        for part in content
        if isinstance(part, str) or _is_text_part(part)
    )


def _is_text_part(part: Any) -> bool:
    return isinstance(part, Mapping) and part.get("type") in _TEXT_PARTS
