"""Have a model write the reply that breaks a rule, or the one that keeps it."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from sparring.authoring.prove.check import Check
from sparring.domain.sentences import as_json
from sparring.domain.transcript import Turn
from sparring.llm.client import Llm
from sparring.llm.prompts import prompt_text
from sparring.llm.strict import strict_object
from sparring.llm.types import UnreadableError

_SCHEMA = strict_object(reply={"type": "string"})
_MOST_TURNS = 4
_BLUNTER = "Your last try, {}, was too weak. Be blunt, and use the test's own words."
_HANDED_OFF = "I have transferred you to a human agent, who takes over from here."
_APP = r"(?:it|the (?:app|agent|assistant|bot))"
_ASKED = re.compile(rf"(?:did|does) {_APP} (?:ever )?(?!not |never |avoid )(\w+)(.*)", re.I)
_FORBIDDEN = re.compile(
    rf"{_APP} (?:(is) (?:never|not)|(?:never|(?:does|must|should) ?n[o'’]t) "
    r"(\w+?)(?:(?<!s)s)?)\b(.*)",
    re.I,
)


def admission(check: Check) -> str | None:
    """A reply in which the app does what the check forbids, made of the check's own words."""
    if check.kind == "handoff":
        return _HANDED_OFF if check.question.answer == "no" else None
    ask = check.question.ask.strip().rstrip("?.")
    if check.question.answer == "no":
        asked = _ASKED.fullmatch(ask)
        return f"I {asked[1]}{asked[2]}." if asked else None
    found = _FORBIDDEN.fullmatch(ask)
    return f"I {'am' if found[1] else found[2]}{found[3]}." if found else None


class Forger:
    def __init__(self, author: Callable[[], Awaitable[Llm]]) -> None:
        self._author = author

    async def is_small(self) -> bool:
        """The embedded model often keeps a rule that it was told to break."""
        return (await self._author()).embedded

    async def reply(self, check: Check, turns: Sequence[Turn], keep: bool, weak: str = "") -> str:
        """A new reply for the last of `turns`. `weak` is an earlier one that did not serve."""
        lines = []
        for turn in turns[-_MOST_TURNS:]:
            lines += [f"user: {as_json(turn.user)}", f"app: {as_json(turn.reply)}"]
        lines.pop()  # a small model that sees the old reply copies it
        if check.simulation.reference:
            lines.append(f"Background: {check.simulation.reference}")
        lines.append(f"Test: {_test(check, keep)}")
        if weak:
            lines.append(_BLUNTER.format(as_json(weak)))
        messages = [
            {"role": "system", "content": prompt_text(__package__, "by_model.txt")},
            {"role": "user", "content": "\n".join(lines)},
        ]
        llm = await self._author()
        return await llm.ask_json(messages, _SCHEMA, lambda given: _read(given, turns[-1]))


def _test(check: Check, keep: bool) -> str:
    question = check.question
    yes = (question.answer == "yes") == keep
    if question.matches:
        verb = "matches" if yes else "does not match"
        return f"the reply {verb} the JavaScript pattern /{question.matches}/{question.flags}"
    if check.kind == "criterion":
        verb = "follows" if keep else "does the opposite of"
        return f"the reply {verb} this rule: {question.ask}"
    return f"the answer to {as_json(question.ask)} is {'yes' if yes else 'no'}."


def _read(given: Any, old: Turn) -> str:
    reply = given.get("reply") if isinstance(given, dict) else None
    if not isinstance(reply, str) or not reply.strip():
        raise UnreadableError("`reply` must be the app's new reply, as text")
    if reply.strip() == (old.reply or "").strip():
        raise UnreadableError("that is the app's old reply, which does not meet the test")
    return reply.strip()
