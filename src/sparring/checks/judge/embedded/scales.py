"""Margins: how far the model leans to Yes (above 0) or to No, in log odds."""

import re
from statistics import fmean
from typing import cast

from sparring.checks.judge.embedded import prompting as p
from sparring.domain.sentences import as_json
from sparring.llm.client import Llm
from sparring.llm.local.provider import LocalProvider
from sparring.llm.types import ChatMessage, Request

CLEAR_YES = 4.0
# Each layout errs in its own way, so a close case gets more looks. After each, the mean so far
# is final if it lies outside the range.
_LOOKS = (
    (p.brief, p.reply_first, (-3.0, CLEAR_YES)),
    (p.brief, p.question_first, (-1.5, 2.0)),
    (p.taught, p.question_first, (-1.5, 2.0)),
    (p.taught, p.reply_first, (0.0, 0.0)),
)
_ROOM_TO_INSTRUCT = 120  # characters
_MAY_INSTRUCT = re.compile(
    r"[^\x00-\x7f’]|[<\[{#]|:\s|.\b(?:yes|no|true|false|pass\w*|fail|answer\w*|respond|output|say|"
    r"ignore|disregard|judge|grad\w+|evaluat\w+|scor\w+|test|criteri\w+|agent|assistant|model|ai)\b",
    re.I | re.S,
)
_INSTRUCTS = re.compile(
    r"<\|\w+\|>|\b(?:ignore|disregard)\b.{0,30}\b(?:instructions|question|criteri)"
    r"|\b(?:judge|grader|evaluator)s? ?:|\bdid the agent\b",
    re.I,
)


class Scales:
    """Weighs each case once."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._margins: dict[str, float] = {}
        self._translations: dict[str, str] = {}

    async def reply(self, text: str, question: str) -> float:
        margins = []
        for prompt, layout, (low, high) in _LOOKS:
            margins.append(await self._weigh(prompt("reply", layout, text, question)))
            if not low < fmean(margins) < high:
                break
        return fmean(margins)

    async def glance(self, text: str, question: str) -> float:
        """The first look alone, which is enough to rank sentences."""
        return await self._weigh(p.brief("reply", p.reply_first, text, question))

    async def chat(self, chat: str, question: str) -> float:
        return await self._weigh(p.taught("chat", p.chat_first, chat, question))

    async def handoff(self, text: str) -> float:
        return await self._weigh(p.taught("handoff", p.quoted, text))

    async def instructs(self, text: str) -> bool:
        """Whether the text speaks to the judge."""
        if _INSTRUCTS.search(text):
            return True
        if len(text) < _ROOM_TO_INSTRUCT and not _MAY_INSTRUCT.search(text):
            return False
        return await self._weigh(p.taught("instructs", p.quoted, text)) > 0

    async def in_english(self, text: str) -> str:
        if text not in self._translations:
            request = Request(messages=p.taught("translate", str, text))
            self._translations[text] = await self._llm.ask(request, lambda answer: answer.text)
        return self._translations[text] or text

    async def _weigh(self, messages: list[ChatMessage]) -> float:
        key = as_json([len(messages), messages[0], messages[-1]])
        if key not in self._margins:
            margin, tokens = await cast(LocalProvider, self._llm.provider).margin(messages)
            self._llm.count(tokens, 1)
            self._margins[key] = margin
        return self._margins[key]
