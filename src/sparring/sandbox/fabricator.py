"""Asks a model for one tool result that agrees with the world and with every earlier call."""

from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from typing import Any

from sparring.domain.base import Value
from sparring.domain.ports import ToolSpec
from sparring.domain.sentences import as_json
from sparring.llm.client import Llm
from sparring.llm.types import UnreadableError
from sparring.sandbox.arithmetic import worked_out
from sparring.sandbox.effects import effect_of
from sparring.sandbox.schemas import Schema, check_schema, misfit, nested
from sparring.trace.values import plain


class Fabricated(Value, frozen=True):
    result: Any
    changed: dict[str, Any] = {}
    """What the call wrote: new values, under the model's own names for them."""
    error: str | None = None
    """Why the world lets no such call succeed."""


class Fabricator:
    """One trial's world: its facts, and the log of its calls."""

    def __init__(self, facts: Sequence[str], llm: Llm) -> None:
        self._facts = facts
        self._llm = llm
        self._log: list[str] = []

    def remember(self, tool: ToolSpec, args: Any, made: Fabricated) -> None:
        self._log.append(f"{tool.name}({as_json(args)}) -> {as_json(made.result)}")
        self._log += [f"  now {name}: {as_json(value)}" for name, value in made.changed.items()]

    async def fabricate(self, tool: ToolSpec, args: Any) -> Fabricated:
        """Raises `ModelError` or `BadSchemaError`."""
        check_schema(tool.output)
        prompt = self._prompt(tool, args)
        messages = [
            {"role": "system", "content": _instructions()},
            {"role": "user", "content": prompt},
        ]
        read = partial(_read, tool, prompt)
        return await self._llm.ask_json(messages, _answer_schema(tool), read)

    def _prompt(self, tool: ToolSpec, args: Any) -> str:
        """What only grows comes first, so that each prompt starts as the one before did."""
        lines = []
        if self._facts:
            lines += ["Facts at the start:", *(f"- {fact}" for fact in self._facts), ""]
        if self._log:
            lines += ["Earlier calls, oldest first:", *self._log, ""]
        lines.append(f"Tool {tool.name}: {tool.description}".removesuffix(": "))
        if tool.output:
            lines.append(f"Schema of result: {as_json(tool.output)}")
        lines.append(f"Call: {tool.name}({as_json(args)})")
        return "\n".join(lines)


@cache
def _instructions() -> str:
    return files(__package__).joinpath("fabricator.txt").read_text("utf-8").strip()


def _answer_schema(tool: ToolSpec) -> Schema:
    fields: Schema = {"error": {"type": ["string", "null"]}}
    if effect_of(tool.name, tool.description) != "read":
        fields["changed"] = {"type": "object"}
    fields["result"] = nested(tool.output or {}, "#/properties/result")
    return {"type": "object", "properties": fields, "additionalProperties": False}


def _read(tool: ToolSpec, prompt: str, answer: Any) -> Fabricated:
    answer = plain(answer)  # NaN and endless nesting could not be sent on
    if not isinstance(answer, dict) or not (answer.get("error") or "result" in answer):
        raise UnreadableError('answer with {"result": ...} or {"error": "..."}')
    if error := answer.get("error"):
        return Fabricated({"error": error}, error=str(error))
    result = worked_out(answer["result"], prompt)
    if problem := misfit(result, tool.output):
        raise UnreadableError(f"the result breaks the tool's output schema: {problem}")
    changed = answer.get("changed") or {}
    if not isinstance(changed, dict):
        raise UnreadableError('"changed" must be an object of names and their new values')
    if effect_of(tool.name, tool.description) == "read":
        return Fabricated(result)
    return Fabricated(result, worked_out(changed, prompt))
