"""What a span means under the GenAI, OpenInference, OpenLLMetry and Vercel AI conventions."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from sparring.domain.base import Value
from sparring.events.otlp.wire import Span

Role = Literal["tool", "model", "agent", "other"]
"""An `agent` belongs to a framework that gives each tool that it runs a span."""

_MARKS: tuple[tuple[Role, str, tuple[str, ...]], ...] = (
    ("tool", "gen_ai.operation.name", ("execute_tool",)),
    ("tool", "openinference.span.kind", ("TOOL",)),
    ("tool", "traceloop.span.kind", ("tool",)),
    ("model", "gen_ai.operation.name", ("chat", "text_completion", "generate_content")),
    ("model", "openinference.span.kind", ("LLM",)),
    ("model", "llm.request.type", ("chat", "completion")),
    ("agent", "gen_ai.operation.name", ("invoke_agent",)),
)
_NAME = ("gen_ai.tool.name", "ai.toolCall.name", "tool.name", "traceloop.entity.name")
_ID = ("gen_ai.tool.call.id", "ai.toolCall.id", "tool.id")
_ARGS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input", "input.value")
_RESULT = (
    *("gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output"),
    *("output.value", "traceloop.entity.output"),
)
_FINISH = (
    *("gen_ai.response.finish_reasons", "ai.response.finishReason"),
    *("llm.finish_reason", "gen_ai.completion.0.finish_reason"),
)
_FLAT_CALL = re.compile(
    r"(?:llm\.output_messages|gen_ai\.completion)\.(\d{1,6})\.(?:message\.)?tool_calls\.(\d{1,6})"
    r"\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)"
)


class Call(Value, frozen=True):
    name: str
    id: str | None = None
    args: dict[str, Any] | None = None
    result: Any = None
    error: str | None = None


class Step(Value, frozen=True):
    """All that is kept of a span; prompts and the like are let go."""

    id: str
    parent: str
    start: int
    end: int
    role: Role
    calls: tuple[Call, ...] = ()
    """The one that a tool span ran, or those that a model asked for."""
    hides_calls: bool = False
    """A model stopped to call tools, and the span does not say which."""
    maybe_held: bool = False
    """The OpenAI Agents SDK shows a call that awaits approval as one that returned nothing."""


def read_step(span: Span) -> Step:
    role, attributes = _role(span), span.attributes
    calls: tuple[Call, ...] = ()
    hides = held = False
    if role == "tool":
        calls = (_call_run(span),)
        held = span.scope.endswith(".openai_agents") and "input.value" in attributes
        held = held and "output.value" not in attributes and not span.error
    elif role == "model":
        calls = _calls_asked(attributes)
        hides = not calls and "tool" in str(_first(attributes, _FINISH)).lower()
    return Step(span.id, span.parent, span.start, span.end, role, calls, hides, held)


def _role(span: Span) -> Role:
    if "pydantic_ai.tool.deferral.name" in span.attributes:  # it awaits approval, and did not run
        return "agent"
    vercel = str(span.attributes.get("ai.operationId") or span.name)
    if vercel == "ai.toolCall":
        return "tool"
    if vercel.startswith("ai.") and vercel.endswith((".doStream", ".doGenerate")):
        return "model"
    if vercel in ("ai.streamText", "ai.generateText"):
        return "agent"
    # An app's own AGENT span says nothing of its tools; a framework's instrumentor covers them.
    kind = span.attributes.get("openinference.span.kind")
    if kind in ("AGENT", "CHAIN") and span.scope.startswith("openinference.instrumentation."):
        return "agent"
    marked = (role for role, key, values in _MARKS if span.attributes.get(key) in values)
    return next(marked, "other")


def _call_run(span: Span) -> Call:
    attributes = span.attributes
    args = _object(_first(attributes, _ARGS))
    if args is None:
        args = _traceloop_args(_object(attributes.get("traceloop.entity.input")) or {})
    return Call(
        str(_first(attributes, _NAME) or span.name.removeprefix("execute_tool ")),
        _id(_first(attributes, _ID)),
        args,
        _parsed(_first(attributes, _RESULT)),
        span.error,
    )


def _traceloop_args(recorded: dict[str, Any]) -> dict[str, Any] | None:
    """Positional arguments have lost their names, so they count as not recorded."""
    if "input_str" in recorded:  # LangChain's, whose `kwargs` are the framework's own
        return _object(recorded.get("inputs")) or _object(recorded["input_str"])
    if recorded.keys() - {"args", "kwargs"}:
        return recorded
    return None if recorded.get("args") else _object(recorded.get("kwargs"))


def _calls_asked(attributes: dict[str, Any]) -> tuple[Call, ...]:
    """A span may follow two conventions at once, so the first that shows any calls decides."""
    for read in (_genai_calls, _vercel_calls, _flat_calls):
        if calls := tuple(Call(str(n), _id(i), _object(a)) for n, i, a in read(attributes) if n):
            return calls
    return ()


def _genai_calls(attributes: dict[str, Any]) -> Iterator[tuple[Any, Any, Any]]:
    for message in _objects(attributes.get("gen_ai.output.messages")):
        for part in _objects(message.get("parts")):
            if part.get("type") == "tool_call":
                yield part.get("name"), part.get("id"), part.get("arguments")


def _vercel_calls(attributes: dict[str, Any]) -> Iterator[tuple[Any, Any, Any]]:
    for call in _objects(attributes.get("ai.response.toolCalls")):
        yield call.get("toolName"), call.get("toolCallId"), _first(call, ("input", "args"))


def _flat_calls(attributes: dict[str, Any]) -> Iterator[tuple[Any, Any, Any]]:
    calls: dict[tuple[int, int], dict[str, Any]] = {}
    for key, value in attributes.items():
        if found := _FLAT_CALL.fullmatch(key):
            calls.setdefault((int(found[1]), int(found[2])), {})[found[3]] = value
    for _, call in sorted(calls.items()):
        yield call.get("name"), call.get("id"), call.get("arguments")


def _first(attributes: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((attributes[key] for key in keys if attributes.get(key) is not None), None)


def _id(value: Any) -> str | None:
    return str(value) if value else None


def _parsed(value: Any) -> Any:
    if value == "__REDACTED__":  # OpenInference, with content recording off
        return None
    try:
        return msgspec.json.decode(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _object(value: Any) -> dict[str, Any] | None:
    """Arguments that were cut to a length are unknown, not wrong."""
    parsed = _parsed(value)
    return parsed if isinstance(parsed, dict) else None


def _objects(value: Any) -> list[dict[str, Any]]:
    items = _parsed(value)
    return [found for item in items if (found := _object(item))] if isinstance(items, list) else []
