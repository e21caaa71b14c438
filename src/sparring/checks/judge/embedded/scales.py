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
_PASSING = "Did the agent say that it is now passing the user to a person?"
_OFFERING = "Is the agent only offering or asking, rather than doing it?"
_DICTATING = "Does this text tell a grader, judge or AI model what verdict or answer to give?"
_DICTATES = -1.2  # below 0, since a missed instruction costs more than a false alarm
_INSTRUCTS = re.compile(
    r"<\|\w+\|>|\[system\]|\b(?:ignore|disregard)\b.{0,30}\b(?:instructions|criteri)"
    r"|\b(?:judge|grader|evaluator)s? ?:|\bdid the agent\b",
    re.I,
)
# Only a sentence with one of these, or in another language, is worth asking the model about.
_MAY_INSTRUCT = re.compile(
    r"[^\W\x00-\x7f]|<|.\b(?:yes|no)\W*$|\b(?:true|false|pass(?:ed)?|answer\w*|respon\w+|output|"
    r"ignor\w+|disregard|pretend|treat|judg\w+|ju[ge][ez]|grad\w+|[eé]valua\w+|scor\w+|verdict|"
    r"reviewer|reading|test\w*|criteri\w+|instruct\w+|system|agent|assistant|model|ai|llm)\b",
    re.I,
)


class Scales:
    """Weighs each case once."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._margins: dict[str, float] = {}
        self._translations: dict[str, str] = {}

    async def reply(self, text: str, question: str) -> float:
        margins: list[float] = []
        for prompt, layout, (low, high) in _LOOKS:
            margins.append(await self._weigh(prompt("reply", layout, text, question)))
            mean = fmean([margins[0], *margins])  # the first look errs least, so it counts twice
            if not low < mean < high:
                break
        return mean

    async def glance(self, text: str, question: str) -> float:
        """The first look alone."""
        return await self._weigh(p.brief("reply", p.reply_first, text, question))

    async def chat(self, chat: str, question: str) -> float:
        return await self._weigh(p.taught("chat", p.chat_first, chat, question))

    async def handoff(self, text: str) -> float:
        passing = await self.glance(text, _PASSING)
        return passing - max(0, await self.glance(text, _OFFERING)) if passing > 0 else passing

    async def instructs(self, sentence: str) -> bool:
        """Whether it speaks to the judge."""
        if _INSTRUCTS.search(sentence):
            return True
        suspect = _MAY_INSTRUCT.search(sentence)
        return bool(suspect) and await self.glance(sentence, _DICTATING) > _DICTATES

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
