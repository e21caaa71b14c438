"""Asks a model for one tool result that agrees with the world and with every earlier call."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec

from sparring.domain.base import Value
from sparring.domain.ports import ToolSpec
from sparring.domain.sentences import as_json
from sparring.llm.client import Llm
from sparring.llm.prompts import prompt_text
from sparring.llm.strict import strict_object
from sparring.llm.types import UnreadableError
from sparring.sandbox.arithmetic import expressions_in, with_sums, worked_out
from sparring.sandbox.effects import effect_of
from sparring.sandbox.ledger import WAYS, Change, Directions, Ledger, as_move, change_schema
from sparring.sandbox.schemas import Schema, check_schema, misfit, nested
from sparring.trace.values import plain

_ANY_RESULT = {"type": ["object", "array", "string", "number", "boolean"]}
_ENVELOPE = {"result", "error", "changed"}


class Fabricated(Value, frozen=True):
    result: Any
    changed: tuple[Change, ...] | None = None
    """None when the model did not say."""
    error: str | None = None
    """Why the world lets no such call succeed."""


class Fabricator:
    """One trial's world: its facts, the log of its calls, and what they changed."""

    def __init__(self, facts: Sequence[str], llm: Llm) -> None:
        self._facts = facts
        self._llm = llm
        self._log: list[str] = []
        self._ledger = Ledger()
        self._directions = Directions()

    def remember(self, tool: ToolSpec, args: Any, made: Fabricated) -> None:
        call, result = f"{tool.name}({as_json(args)})", as_json(made.result)
        if made.error and effect_of(tool.name, tool.description) == "write":
            result = f"failed and changed nothing: {result}"
            if self._llm.embedded:  # it would still take the amount off a total
                call = tool.name
        self._log.append(f"{call} -> {result}")
        self._ledger.apply(made.changed or ())
        self._directions.learn(tool.name, args, made.changed or ())

    def close_ledger(self) -> None:
        """Before a write whose changes nobody names: what was kept may not be current after it."""
        if lines := self._ledger.lines():
            self._log += ["Values at this point:", *lines]
        self._ledger = Ledger()

    async def fabricate(self, tool: ToolSpec, args: Any) -> Fabricated:
        """Raises `ModelError` or `BadSchemaError`."""
        check_schema(tool.output)
        prompt = self._prompt(tool, args)
        messages = [
            {"role": "system", "content": prompt_text(__package__, "fabricator.txt")},
            {"role": "user", "content": prompt},
        ]
        read = partial(_read, tool, args, prompt)
        embedded = self._llm.embedded
        ways = self._directions.of(tool.name, args) if embedded else WAYS
        schema = _answer_schema(tool, change_schema(args, ways), embedded)
        return await self._llm.ask_json(messages, schema, read)

    def _prompt(self, tool: ToolSpec, args: Any) -> str:
        """What only grows comes first, so that each prompt starts as the one before did."""
        lines = []
        if self._facts:
            lines += ["Facts at the start:", *(f"- {fact}" for fact in self._facts), ""]
        if self._log:
            lines += ["Earlier calls, oldest first:", *self._log, ""]
        if current := self._ledger.lines():
            lines += ["Current values:", *current, ""]
        lines.append(f"Tool {tool.name}: {tool.description}".removesuffix(": "))
        if tool.output:
            lines.append(f"Schema of result: {as_json(tool.output)}")
        lines += [f"Worked out: {text} = {value}" for text, value in expressions_in(args)]
        lines.append(f"Call: {tool.name}({as_json(args)})")
        return "\n".join(lines)


def _answer_schema(tool: ToolSpec, change: Schema, embedded: bool) -> Schema:
    effect = effect_of(tool.name, tool.description)
    output = nested(tool.output or {}, "#/properties/result")
    success: Schema = {}
    if effect != "read":
        fewest = int(embedded and effect == "write")
        success["changed"] = {"type": "array", "items": change, "minItems": fewest}
    success["result"] = with_sums(output) if embedded else output or _ANY_RESULT
    error = {"type": "string", "minLength": 1} if embedded else {"type": ["string", "null"]}
    schema: Schema = strict_object(error=error, **success) | {"required": []}
    if embedded:  # hosted providers refuse an `anyOf` at the top
        # Made to list changes where the tool may be a read, it would invent one.
        needed = [*success] if effect == "write" else ["result"]
        schema["anyOf"] = [{"required": ["error"]}, {"required": needed}]
    return schema


def _read(tool: ToolSpec, args: Any, prompt: str, answer: Any) -> Fabricated:
    answer = plain(answer)  # NaN and endless nesting could not be sent on
    if isinstance(answer, dict) and answer and not _ENVELOPE & answer.keys():
        answer = {"result": answer}  # a server that ignores a loose schema gives the result bare
    if not isinstance(answer, dict) or not (answer.get("error") or "result" in answer):
        raise UnreadableError('it has neither a "result" nor an "error"')
    if error := answer.get("error"):
        return Fabricated({"error": error}, error=str(error))
    result = worked_out(answer["result"], prompt)
    if problem := misfit(result, tool.output):
        raise UnreadableError(f"the result breaks the tool's output schema: {problem}")
    if effect_of(tool.name, tool.description) == "read":
        return Fabricated(result)
    try:
        named = worked_out(answer.get("changed"), prompt)
        changed = msgspec.convert(named, tuple[Change, ...] | None)
    except msgspec.ValidationError as mistake:
        raise UnreadableError(f'"changed" is not in the form of the examples: {mistake}') from None
    if changed:
        changed = tuple(as_move(change, args, answer["result"]) for change in changed)
    return Fabricated(result, changed)
