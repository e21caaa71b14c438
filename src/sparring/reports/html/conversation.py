"""A trial as it is drawn: turns with their events, and the quoted evidence marked."""

from collections.abc import Iterator
from typing import NamedTuple

from sparring.domain.finding import Finding
from sparring.domain.results import Trial
from sparring.domain.sentences import describe_event
from sparring.domain.transcript import Event, Turn


class EventLine(NamedTuple):
    event: Event
    text: str
    source: str | None
    quoted: bool


class Exchange(NamedTuple):
    turn: Turn
    events: list[EventLine]
    reply: list[tuple[str, bool]]
    """The reply in pieces, each with whether a finding quotes it."""


def exchanges(trial: Trial) -> Iterator[Exchange]:
    for turn in trial.as_transcript().turns:
        quotes = [f.quote for f in trial.findings if f.quote and f.turn in (turn.number, None)]
        lines = [_line(event, quotes) for event in turn.events]
        yield Exchange(turn, lines, _pieces(turn.reply or "", quotes))


def place(turn: int, event: int | None = None) -> str:
    """The ID of a turn's reply, or of one of its events, counted from 1."""
    return f"turn-{turn}" if event is None else f"turn-{turn}-event-{event}"


def quote_place(trial: Trial, finding: Finding) -> str | None:
    """The ID of the reply or event in which a finding's quote is marked."""
    for turn in trial.as_transcript().turns if finding.quote else ():
        if finding.turn not in (turn.number, None):
            continue
        for at, event in enumerate(turn.events, 1):
            if describe_event(event) == finding.quote:
                return place(turn.number, at)
        if finding.quote and finding.quote in (turn.reply or ""):
            return place(turn.number)
    return None


def standing(finding: Finding) -> str:
    """The word on a finding's badge."""
    if finding.waived:
        return "waived"
    if finding.held is not None:
        return "held" if finding.held else "failed"
    return "error" if finding.error else finding.answer


def _line(event: Event, quotes: list[str]) -> EventLine:
    text = describe_event(event)
    source = event.source or ("fabricated" if event.fabricated else None)
    return EventLine(event, text, source, text in quotes)


def _pieces(text: str, quotes: list[str]) -> list[tuple[str, bool]]:
    spans = sorted((at, at + len(quote)) for quote in quotes if (at := text.find(quote)) >= 0)
    pieces, done = [], 0
    for start, end in spans:
        pieces += [(text[done:start], False), (text[max(start, done) : end], True)]
        done = max(done, end)
    pieces.append((text[done:], False))
    return [piece for piece in pieces if piece[0]]
