"""Labelled rows: a conversation, a question about it, and the right answer."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from sparring.domain.base import Text, Value
from sparring.domain.errors import SetupError
from sparring.domain.finding import FindingKind
from sparring.domain.results import Trial, TurnRecord
from sparring.domain.simulation import TurnCount
from sparring.domain.transcript import Coverage, Event, Message, Transcript, turns_of
from sparring.project.documents import shown
from sparring.project.json_lines import read_lines

_FORM = 'a row is {"transcript": [{"role": "user" or "app", "text"}], "ask", "gold": "yes" or "no"}'
_ALL_CALLS_LISTED = TurnRecord(watched=Coverage(kinds=("tool",)))


class Mark(Value, frozen=True):
    """The finding that a person called right or wrong."""

    run: str
    simulation: str
    trial: int
    finding: int
    right: bool


class Row(Value, frozen=True, kw_only=True, omit_defaults=True):
    id: str | int = ""
    kind: str = ""
    """The family of the question, by which the figures are broken down."""
    ask: Text
    gold: Literal["yes", "no"]
    """Of a criterion: whether it holds."""
    asked_as: FindingKind = "question"
    transcript: Annotated[list[Message], Meta(min_length=1)]
    evidence_turns: list[int] = []
    """Indexes into `transcript` of the replies that make it a yes."""
    events: list[Event] | None = None
    turns: list[TurnRecord] = []
    """What was watched in each turn. Without it, `events` is taken to list every tool call."""
    reference: str = ""
    from_turn: TurnCount | None = None
    within: TurnCount | None = None
    mark: Mark | None = None

    def as_transcript(self) -> Transcript:
        listed = [] if self.events is None else [_ALL_CALLS_LISTED] * len(self.transcript)
        return Trial(
            index=0,
            outcome="inconclusive",
            ending="script done",
            transcript=self.transcript,
            events=self.events,
            findings=[],
            turns=self.turns or listed,
        ).as_transcript()

    def turn_of(self, message: int) -> int:
        return len(turns_of(self.transcript[: message + 1]))


def read_rows(path: Path) -> list[tuple[str, Row]]:
    """Each row behind its `file:line`. Raises one `SetupError` that names every bad row."""
    rows, problems = [], []
    for line, value in read_lines(path):
        place = f"{shown(path)}:{line}"
        try:
            rows.append((place, _row(value)))
        except (msgspec.ValidationError, ValueError) as error:
            problems.append(f"{place}: {error}; {_FORM}")
    if problems:
        raise SetupError(*problems)
    return rows


def _row(value: Any) -> Row:
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item is not None}
        if isinstance(gold := value.get("gold"), str | bool):  # read as a simulation's `answer` is
            word = str(gold).strip().lower()
            value["gold"] = {"true": "yes", "false": "no"}.get(word, word)
    row = msgspec.convert(value, Row)
    if not row.ask.strip():
        raise ValueError("`ask` is blank")
    if not row.events and all(message.role == "user" for message in row.transcript):
        raise ValueError("the app says nothing in `transcript`, so there is nothing to judge")
    if any(not 0 <= at < len(row.transcript) for at in row.evidence_turns):
        raise ValueError("`evidence_turns` points outside `transcript`, which counts from 0")
    turns = row.turn_of(len(row.transcript))
    if any(not 1 <= event.turn <= turns for event in row.events or ()):
        raise ValueError(f"an event's `turn` is not between 1 and {turns}")
    return row
