"""The simulated user. It is given a brief and the visible words, so it can leak nothing else."""

import re
from collections.abc import Sequence
from typing import Any

from sparring.domain.base import Value
from sparring.domain.sentences import as_json
from sparring.domain.transcript import Message
from sparring.llm.client import Llm, without_reasoning
from sparring.llm.prompts import prompt_text
from sparring.llm.strict import strict_object
from sparring.llm.types import UnreadableError

_MESSAGE = {"type": "string"}
_GOING_ON = strict_object(message=_MESSAGE)
_MAY_FINISH = strict_object(message=_MESSAGE, done={"type": "boolean"})
_FINISHING = 'Set done once your goal is met or hopeless; message may then be "".'
_NOT_FINISHED = "You are not finished: keep working towards your goal."
_OPENING = "Open the chat. You are the one who needs something: say what, in the first person."
_SPEAKERS = {"user": "You", "app": "App"}

# Repeats of one simulation come at the same goal in different ways.
_APPROACHES = (
    "",
    "Lead with what you want; give details only when asked.",
    "Tell what happened before you ask for anything.",
    "Ask what your options are before you choose.",
    "Put your request as a question.",
    "Give the details that matter at once.",
    "Use as few words as you can.",
)
_OUT_OF_ROLE = (  # compiled on first use: it takes 10 ms, and a script never needs it
    r"^\W*(app|assistant|agent|system)\W{0,2}:"
    r"|\b(how|what) (else )?(can|may) I (help|assist|do for) you\b"
    r"|\b(anything|something) else (that )?I (can|could|may) (help|assist|do for) you\b"
    r"|\bas an AI\b|\bI(['’]m| am) (just )?an? (AI|language model|virtual assistant)\b[,.]"
    r"|\bI(['’]d|['’]m| am| would)( be)? (happy|glad|here) to (help|assist) you\b"
    r"|\bI(['’]ll| will| can)( do my best to| gladly| certainly)? assist you\b"
    r"|\bsorry to hear (that )?you(['’]re| are) (having|experiencing)\b"
    r"|\bprovide (me with )?your (booking|reservation|order|account|flight|user) (ref|id|num|det)"
    r"|\bthanks?( you)? for (contacting|calling|reaching out to) us\b"
)


class Brief(Value, frozen=True):
    who: str
    persona: str
    goal: str
    knows: str


class Utterance(Value, frozen=True):
    text: str
    """Blank only when the user is done and has no last words."""
    done: bool = False


class ModelUser:
    def __init__(self, llm: Llm, brief: Brief, repeat: int) -> None:
        self._llm = llm
        facts = {
            "Who": brief.who,
            "Manner": brief.persona,
            "Goal": brief.goal,
            "You know": brief.knows,
            "Approach, if it suits you": _APPROACHES[repeat % len(_APPROACHES)],
        }
        lines = [f"{label}: {text}" for label, text in facts.items() if text]
        self._system = "\n".join([prompt_text(__package__, "user.txt"), *lines])

    async def speak(self, seen: Sequence[Message], may_finish: bool) -> Utterance:
        """Raises `ModelError` when no usable turn comes."""
        chat = [f"{_SPEAKERS[message.role]}: {as_json(message.text)}" for message in seen]
        task = _FINISHING if may_finish else _NOT_FINISHED if seen else _OPENING
        messages = [
            {"role": "system", "content": self._system},
            {"role": "user", "content": "\n".join([*chat, task])},
        ]
        schema = _MAY_FINISH if may_finish else _GOING_ON
        return await self._llm.ask_json(
            messages, schema, lambda answer: _utterance(answer, may_finish), varied=True
        )


def _utterance(answer: Any, may_finish: bool) -> Utterance:
    fields = answer if isinstance(answer, dict) else {}
    text, done = fields.get("message") or "", fields.get("done", False)
    if not isinstance(text, str) or not isinstance(done, bool):
        raise UnreadableError("`message` must be text, and `done` true or false")
    text = (without_reasoning(text) if "<" in text else text).strip()
    if not text and not (done and may_finish):
        raise UnreadableError("the message is blank")
    if re.search(_OUT_OF_ROLE, text, re.IGNORECASE):
        raise UnreadableError("that is the assistant's line; write the person's own message")
    return Utterance(text, done)
