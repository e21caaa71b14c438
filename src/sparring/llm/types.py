"""What is asked of a model, and what comes back, whatever the provider."""

from typing import Any, Protocol

from sparring.domain.base import Value
from sparring.domain.ports import ToolSpec

ChatMessage = dict[str, Any]
"""In OpenAI's chat form: `role`, `content`, and `tool_calls` or `tool_call_id` where they apply."""


class Request(Value, frozen=True, kw_only=True):
    messages: list[ChatMessage]
    schema: dict[str, Any] | None = None
    """The JSON Schema of the answer; sent as strict where it has the strict form."""
    tools: tuple[ToolSpec, ...] = ()
    varied: bool = False
    """Repeats should differ, as a user's or an assistant's words do."""


class ToolCall(Value, frozen=True):
    id: str
    name: str
    arguments: str
    """JSON text, as the model wrote it."""


class Completion(Value, frozen=True, kw_only=True):
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    unusable: str | None = None
    """Why it is no answer: it was cut off, refused or filtered."""
    input_tokens: int | None = None
    """Cached ones included. None when the server did not say."""
    cached_tokens: int = 0
    output_tokens: int = 0


class TryAgainError(Exception):
    """A passing fault of the provider."""

    def __init__(self, reason: str, *, after: float | None = None, limited: bool = False) -> None:
        super().__init__(reason)
        self.after = after
        self.limited = limited


class UnreadableError(Exception):
    """An answer that does not serve. The message tells the model what to mend."""


class Provider(Protocol):
    """One model. It makes one attempt; retries and counting live in `Llm`."""

    async def complete(self, request: Request) -> Completion:
        """Raises `TryAgainError`, `ModelError` or `ModelRefusedError`."""

    async def close(self) -> None: ...
