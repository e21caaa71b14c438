"""Chooses the tokens of one answer: free text, JSON that fits a schema, and tool calls."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from sparring.domain.ports import ToolSpec
from sparring.domain.sentences import as_json
from sparring.llm.local.chat import CALL_CLOSES, NO_PARAMETERS, Chat
from sparring.llm.types import Request, ToolCall

_TEMPERATURE, _TOP_P, _TOP_K = 0.6, 0.95, 50
_JSON_STYLE: Any = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,
}


class Writer:
    """A `Step` of the engine. It writes fewer than `limit` tokens."""

    def __init__(
        self, request: Request, chat: Chat, vocabulary: LLTokenizer, stops: set[int], limit: int
    ) -> None:
        self._request, self._chat, self._vocabulary = request, chat, vocabulary
        self._stops, self._limit = stops, limit
        self._matcher = None if request.schema is None else self._match(request.schema)
        self._call: list[int] | None = None
        self.text: list[int] = []
        self.calls: list[ToolCall] = []
        self.written = 0
        self.finished = False

    def __call__(self, logits: Tensor) -> list[int]:
        tokens = self._free(logits) if self._matcher is None else self._bound(self._matcher, logits)
        self.written += len(tokens)
        return [] if self.finished or self.written >= self._limit else tokens

    def _free(self, logits: Tensor) -> list[int]:
        logits[self._chat.thought_tokens] = -torch.inf
        token = self._choose(logits)
        if token in self._stops:
            self.finished = True
        elif token == self._chat.call_token and self._request.tools:
            self._matcher, self._call = self._match(_call_schema(self._request.tools)), []
            return [token, *self._chat.encode("\n")]
        else:
            self.text.append(token)
        return [token]

    def _bound(self, matcher: LLMatcher, logits: Tensor) -> list[int]:
        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
        tokens = [self._choose(logits[: len(allowed)].masked_fill(allowed == 0, -torch.inf))]
        matcher.consume_tokens(tokens)
        # What the schema forces next, such as a key, needs no step of its own.
        forced = matcher.compute_ff_tokens()
        matcher.consume_tokens(forced)
        if matcher.is_error():
            raise ValueError(matcher.get_error())
        tokens += forced
        (self.text if self._call is None else self._call).extend(tokens)
        if not matcher.is_stopped():
            return tokens
        if self._call is None:
            self.finished = True
            return tokens
        call = json.loads(self._chat.decode(self._call))
        self.calls.append(ToolCall(uuid.uuid4().hex[:9], call["name"], as_json(call["arguments"])))
        self._matcher = self._call = None
        return [*tokens, *self._chat.encode(f"\n{CALL_CLOSES}")]

    def _choose(self, logits: Tensor) -> int:
        if not self._request.varied:
            return int(logits.argmax())
        top = logits.topk(_TOP_K)
        chances = (top.values / _TEMPERATURE).softmax(-1)
        chances[chances.cumsum(-1) - chances > _TOP_P] = 0
        return int(top.indices[torch.multinomial(chances, 1)])

    def _match(self, schema: dict[str, Any]) -> LLMatcher:
        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_STYLE)
        return LLMatcher(self._vocabulary, grammar, log_level=0)


def _call_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    def one(index: int, tool: ToolSpec) -> dict[str, Any]:
        # With an `$id` of its own, a tool's `$ref`s still point into its own schema.
        arguments = {"$id": f"urn:tool:{index}", "type": "object"}
        properties = {
            "name": {"const": tool.name},
            "arguments": arguments | (tool.parameters or NO_PARAMETERS),
        }
        return {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }

    return {"anyOf": [one(index, tool) for index, tool in enumerate(tools)]}
