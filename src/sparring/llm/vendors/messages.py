"""Chat messages, tools and answers, to and from pydantic-ai's types."""

from collections.abc import Iterator, Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from sparring.domain.ports import ToolSpec
from sparring.llm.types import ChatMessage, Completion, ToolCall

_OPENING: ChatMessage = {"role": "user", "content": "(The conversation begins.)"}
_UNFINISHED = {
    "length": "it was cut off",
    "content_filter": "it refused, or a content filter withheld it",
    "error": "the provider could not finish it",
}
_UNFINISHED_BY_VENDOR_NAME = ("pause_turn", "OTHER")


def history(messages: Sequence[ChatMessage]) -> list[ModelMessage]:
    converted: list[ModelMessage] = []
    tool_names: dict[str, str] = {}
    for message in _opened_by_user(messages):
        if message["role"] == "assistant":
            response = ModelResponse(list(_response_parts(message)))
            tool_names |= {call.tool_call_id: call.tool_name for call in response.tool_calls}
            if response.parts:
                converted.append(response)
        else:
            # Results of parallel calls must travel in one request.
            earlier: Sequence[ModelRequestPart] = ()
            if converted and isinstance(last := converted[-1], ModelRequest):
                earlier = last.parts
                converted.pop()
            converted.append(ModelRequest([*earlier, _request_part(message, tool_names)]))
    return converted


def _opened_by_user(messages: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
    """These vendors refuse a conversation in which the user does not speak first."""
    start = next((at for at, m in enumerate(messages) if m["role"] != "system"), len(messages))
    if start < len(messages) and messages[start]["role"] == "user":
        return messages
    return [*messages[:start], _OPENING, *messages[start:]]


def _request_part(message: ChatMessage, tool_names: dict[str, str]) -> ModelRequestPart:
    if message["role"] == "system":
        return SystemPromptPart(message["content"])
    if message["role"] == "tool":
        call_id = message["tool_call_id"]
        return ToolReturnPart(tool_names[call_id], message["content"], call_id)
    # Blank text is refused too, and an app that only calls a tool replies with none.
    return UserPromptPart(message["content"] if message["content"].strip() else "(no text)")


def _response_parts(message: ChatMessage) -> Iterator[ModelResponsePart]:
    if (message.get("content") or "").strip():
        yield TextPart(message["content"])
    for call in message.get("tool_calls") or ():
        yield ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"])


def tool_definition(tool: ToolSpec) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name,
        description=tool.description or None,
        parameters_json_schema=tool.parameters or {"type": "object", "properties": {}},
        strict=False,  # the user's schema goes as written, as their own app would send it
    )


def completion(response: ModelResponse) -> Completion:
    usage = response.usage
    reason = (response.provider_details or {}).get("finish_reason")
    stopped = f"it stopped early ({reason})" if reason in _UNFINISHED_BY_VENDOR_NAME else None
    return Completion(
        text=response.text or "",
        tool_calls=tuple(
            ToolCall(call.tool_call_id, call.tool_name, call.args_as_json_str())
            for call in response.tool_calls
        ),
        unusable=_UNFINISHED.get(response.finish_reason or "", stopped),
        input_tokens=usage.input_tokens or None,
        cached_tokens=usage.cache_read_tokens,
        output_tokens=usage.output_tokens,
    )
