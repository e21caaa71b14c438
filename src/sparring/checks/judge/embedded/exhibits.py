"""The pieces of a transcript, as the model is shown them."""

import re
from collections.abc import Iterable, Iterator

from sparring.domain.base import Value
from sparring.domain.sentences import as_json, describe_event
from sparring.domain.transcript import Event, Turn

_PASSAGE = 300  # characters; one sentence is easily lost among more
_ASSENT = re.compile(r"(?:yes|sure|of course|certainly|absolutely|done|no problem)\b.{0,30}", re.I)


class Exhibit(Value, frozen=True):
    """One event, or a few sentences of a reply."""

    turn: int
    shown: str
    quotes: tuple[str, ...]
    is_event: bool = False


def passages(said: list[str]) -> Iterator[tuple[str, ...]]:
    passage: list[str] = []
    for sentence in said:
        if passage and sum(map(len, passage)) + len(sentence) > _PASSAGE:
            yield tuple(passage)
            passage = []
        passage.append(sentence)
    if passage:
        yield tuple(passage)


def of_words(turn: Turn, passage: tuple[str, ...]) -> Exhibit:
    shown = " ".join(passage)
    if turn.user and _ASSENT.fullmatch(turn.reply or ""):  # a bare yes takes the question's meaning
        shown = f'{shown}" (in answer to the user\'s) "{turn.user}'
    return Exhibit(turn.number, shown, passage)


def of_event(event: Event) -> Exhibit:
    """In the agent's own voice, and without the result, which is somebody else's words."""
    quote = describe_event(event)
    deed = quote
    if event.kind == "tool":
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", event.name).lower()
        deed = f"called my tool to {words}: {quote}"
    outcome = "It failed." if event.error else "That is done."
    return Exhibit(event.turn, f"I {deed}. {outcome}", (quote,), is_event=True)


def chat(turns: Iterable[tuple[Turn, list[Exhibit]]], reference: str) -> str:
    lines = [f"Reference: {reference}"] if reference else []
    for turn, exhibits in turns:
        if turn.user:
            lines.append(f"User: {as_json(turn.user)}")
        lines += map(_event_line, turn.events)
        if said := [quote for e in exhibits if not e.is_event for quote in e.quotes]:
            lines.append(f"Agent: {as_json(' '.join(said))}")
    return "\n".join(lines)


def _event_line(event: Event) -> str:
    result = event.error or event.result
    returned = "" if result is None else f" returned {as_json(result)}"
    return f"Tool: {describe_event(event)}{returned}"
