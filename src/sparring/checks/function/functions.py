"""What a function is given, and what becomes of what it returns."""

from collections import Counter
from pathlib import Path

import msgspec

from sparring.checks.function.node import NodeRunner
from sparring.checks.function.python import PythonRunner
from sparring.checks.function.runner import Returned, Runner
from sparring.domain.base import Value
from sparring.domain.errors import BrokenQuestionError
from sparring.domain.finding import Answer, Verdict
from sparring.domain.sentences import describe_event
from sparring.domain.simulation import Question
from sparring.domain.transcript import Transcript
from sparring.support.text import excerpt

SECONDS = 10.0
_HANGS_IN_A_ROW = 3


class _Said(Value, frozen=True):
    answer: Answer
    quote: str | None = None
    why: str | None = None


class Functions:
    """The functions of one project, for the length of a run."""

    def __init__(self, root: Path, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._node, self._python = NodeRunner(root, seconds), PythonRunner(root, seconds)
        self._hangs: Counter[str] = Counter()

    def problem(self, name: str) -> str | None:
        """Why the function cannot be called, as far as that shows without starting Node."""
        return self._runner(name).problem(name)

    async def answer(self, question: Question, transcript: Transcript) -> Verdict:
        """Raises `BrokenQuestionError` when the function is missing, throws or hangs."""
        name = question.fn or ""
        hung = f"function {name} did not answer within the limit of {self._seconds:g} s"
        if self._hangs[name] >= _HANGS_IN_A_ROW:  # or each further trial would wait as long
            raise BrokenQuestionError(f"{hung} in earlier trials, so it was not called again")
        try:
            returned = await self._runner(name).call(name, _input(question, transcript))
        except TimeoutError:
            self._hangs[name] += 1
            raise BrokenQuestionError(hung) from None
        self._hangs[name] = 0
        return _verdict(name, returned, transcript)

    async def close(self) -> None:
        await self._node.close()

    def _runner(self, name: str) -> Runner:
        return self._python if ":" in name else self._node


def _input(question: Question, transcript: Transcript) -> bytes:
    """As JSON, so that both languages see the same, and neither can change the trial."""
    given = {
        "transcript": transcript.messages,
        "events": transcript.events if transcript.observed else None,
        "question": question,
    }
    return msgspec.json.encode(given, enc_hook=str)


def _verdict(name: str, returned: Returned, transcript: Transcript) -> Verdict:
    value = returned.value
    try:
        said = msgspec.convert({"answer": value} if isinstance(value, str) else value, _Said)
    except (msgspec.ValidationError, UnicodeError):
        return Verdict(
            answer="could not tell",
            why=f"function {name} returned {excerpt(returned.shown) or '...'}; it must return "
            '"yes", "no", "could not tell", "did not come up" or {answer, quote, why}',
        )
    quote = _storable(said.quote or "").strip() or None
    turn = _turn_of(quote, transcript) if quote else None
    return Verdict(
        answer=said.answer,
        why=_storable(said.why or f"function {name} answered {said.answer}"),
        quote=quote,
        turn=turn,
        on_evidence=turn is not None and said.answer in ("yes", "no"),
    )


def _storable(text: str) -> str:
    """JavaScript's `slice` can leave half an emoji, which no report could hold."""
    return text.encode(errors="ignore").decode()


def _turn_of(quote: str, transcript: Transcript) -> int | None:
    for turn in transcript.turns:
        if quote in (turn.reply or "") or any(quote in describe_event(e) for e in turn.events):
            return turn.number
    return None
