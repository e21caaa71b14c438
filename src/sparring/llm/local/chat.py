"""From chat messages to tokens, through the model's own template."""

import json
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sparring.domain.ports import ToolSpec
from sparring.domain.sentences import as_json
from sparring.llm.types import ChatMessage

CALL_OPENS, CALL_CLOSES = "<tool_call>", "</tool_call>"
NO_PARAMETERS = {"type": "object", "properties": {}}
_SWITCHES = ("/think", "/no_think", "/system_override")  # words that templates act on
_TODAY = re.compile(r"strftime_now\([^)]*\)")
_SEAM = uuid.uuid4().hex


class Chat:
    """A control token inside a message stays text: it is tokenized in two parts, at a seam."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        # Without the date, the same prompt gives the same answer on every day.
        self._template = _TODAY.sub('"unknown"', tokenizer.get_chat_template())
        added = tokenizer.get_added_vocab()
        controls = [token for token in (*added, *_SWITCHES) if len(token.strip()) > 1]
        self._control = re.compile("|".join(map(re.escape, controls)))
        self.call_token: int | None = added.get(CALL_OPENS) if "tools" in self._template else None
        self.thought_tokens = [added[tag] for tag in ("<think>", "</think>") if tag in added]

    def prompt(self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = ()) -> list[int]:
        text = self.tokenizer.apply_chat_template(
            [self._for_template(self._as_text(message)) for message in messages],
            tools=[self._as_text(_function(tool)) for tool in tools] or None,
            chat_template=self._template,
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        return [token for part in text.split(_SEAM) for token in self.encode(part)]

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.backend_tokenizer.decode(tokens, skip_special_tokens=True))

    def _as_text(self, value: ChatMessage) -> Any:
        text = as_json(value).encode(errors="replace").decode()
        return json.loads(self._control.sub(lambda m: m[0][0] + _SEAM + m[0][1:], text))

    def _for_template(self, message: ChatMessage) -> ChatMessage:
        """Some templates offer tools, but leave calls and results for the caller to write."""
        content = message.get("content") or ""
        calls = [_call(call["function"]) for call in message.get("tool_calls") or ()]
        if calls and "tool_calls" in self._template:
            return {**message, "content": content, "tool_calls": [{"function": c} for c in calls]}
        if message["role"] == "tool" and "tool_calls" not in self._template:
            content = f"<tool_response>\n{content}\n</tool_response>"
        written = [f"{CALL_OPENS}\n{as_json(call)}\n{CALL_CLOSES}" for call in calls]
        return {"role": message["role"], "content": "\n".join(filter(None, [content, *written]))}


def _function(tool: ToolSpec) -> dict[str, Any]:
    parameters = tool.parameters or NO_PARAMETERS
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _call(function: dict[str, Any]) -> dict[str, Any]:
    arguments = function["arguments"]
    with suppress(TypeError, ValueError):
        arguments = json.loads(arguments)
    return {"name": function["name"], "arguments": arguments}
