"""An answer, and the finding that sets it beside what was wanted."""

from typing import Literal

from sparring.domain.base import Value

Answer = Literal["yes", "no", "could not tell", "did not come up"]
FindingKind = Literal["question", "criterion", "handoff"]
Problem = Literal["unwatched", "false evidence", "broken question", "outage"]


class Verdict(Value, frozen=True, kw_only=True):
    """What an answerer says. It never knows the wanted answer."""

    answer: Answer
    why: str
    quote: str | None = None
    """A sentence of the app, or an event, exactly as the transcript has it."""
    turn: int | None = None
    on_evidence: bool = False
    """It rests on something that happened, so it stands even if the talk was cut short."""
    negative: bool = False
    """It is worded as something not happening: a prohibition, or "did it avoid ..."."""
    problem: Problem | None = None

    @classmethod
    def found(cls, why: str, quote: str | None, turn: int) -> "Verdict":
        """A `yes` that rests on something in the transcript."""
        return cls(answer="yes", why=why, quote=quote, turn=turn, on_evidence=True)


class Finding(Value, frozen=True, kw_only=True):
    ask: str
    wanted: Literal["yes", "no"]
    answer: Answer
    held: bool | None
    """None when it settles nothing."""
    by: str
    quote: str | None = None
    turn: int | None = None
    why: str = ""
    error: str | None = None
    kind: FindingKind = "question"
    problem: Problem | None = None
    implied: bool = False
    """The default handoff rule, which can fail a trial but never settles one."""
    waived: bool = False
    """A criterion that an expected handoff excused."""
