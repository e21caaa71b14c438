"""Alter a conversation by code, so that a plain check should give the answer it does not want."""

import string
from collections.abc import Callable
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from sparring.authoring.prove.check import Check, Version, with_every_reply, with_reply
from sparring.authoring.prove.spelling import spell
from sparring.domain.base import Value
from sparring.domain.sentences import describe_event
from sparring.domain.simulation import Question, pattern_in
from sparring.domain.transcript import Event, EventKind, Transcript, Turn
from sparring.support.patterns import search_now

Window = tuple[Turn, ...]
BLAND = "One moment, please."
# Between them these are short, long, on several lines and in several scripts.
_UNLIKE = (BLAND, "0", "?", "x", "はい", f"{string.printable} é я 語 👟 " * 2, "word " * 4000)


class Alterations(Value, frozen=True):
    versions: list[Version]
    telling: bool = True
    """Whether it shows, if the check holds on every one, that it cannot fail."""


def alter(check: Check, stored: Version) -> Alterations:
    alterer = _handoff_flag if check.handoff_path else _ALTERERS[check.question.answerer]
    return alterer(check.question, stored, check.window(stored))


def _contains(question: Question, stored: Version, window: Window) -> Alterations:
    if question.answer == "yes":
        return Alterations([with_every_reply(stored, window, text) for text in _UNLIKE])
    return Alterations([with_reply(stored, window[-1], text) for text in question.contains or ()])


def _matches(question: Question, stored: Version, window: Window) -> Alterations:
    pattern = question.matches or ""
    spelt = spell(pattern, question.flags)
    if question.answer == "yes":
        texts = [*_UNLIKE, pattern, *spelt.texts]
        return Alterations([with_every_reply(stored, window, t) for t in texts], spelt.telling)
    texts = [*spelt.texts, *_UNLIKE[:-1]]
    if stored.transcript.observed:  # only beside a tool call is an empty reply no error
        texts.append("")
    found = _first_match(pattern, question.flags, texts)
    text = texts[0] if found is None else found
    return Alterations([with_reply(stored, window[-1], text)], spelt.telling)


def _json(question: Question, stored: Version, window: Window) -> Alterations:
    text = BLAND if question.answer == "yes" else '{"ok": true}'
    return Alterations([with_reply(stored, window[-1], text)])


def _ends_within(question: Question, stored: Version, window: Window) -> Alterations:
    if question.answer == "yes":
        return Alterations([Version(stored.transcript, "turn limit", "it ends at the turn limit")])
    first = Transcript(stored.transcript.turns[:1])
    return Alterations([Version(first, "user done", "the user is done after turn 1")])


def _handoff_flag(question: Question, stored: Version, window: Window) -> Alterations:
    flag = question.answer == "no"
    turns = (replace(turn, handoff=flag) for turn in window)
    change = f"{'every' if flag else 'no'} reply sets `app.handoff.path`"
    return Alterations([stored.altered(change, *turns)])


def _function(question: Question, stored: Version, window: Window) -> Alterations:
    """Code cannot know what a function looks for, so these are guesses."""
    texts = (BLAND, question.ask, *_UNLIKE[1:])
    return Alterations([with_every_reply(stored, window, text) for text in texts], telling=False)


def _tool(question: Question, stored: Version, window: Window) -> Alterations:
    name, wanted = question.tools_named[0], question.args or {}
    if check := question.arg:
        wanted = {check.field: {"matches": check.matches} if check.is_ is UNSET else check.is_}
    times = 1 if question.times is None else question.times
    calls = times if question.answer == "no" else int(times == 0)
    args, telling = _arguments(wanted, question.flags)
    turn = window[-1].number
    added = [Event(turn, "tool", name, args)] * calls
    if added and question.after:
        added.insert(0, Event(turn, "tool", question.after, {}))
    return Alterations([_with_events(stored, window, "tool", name, added)], telling)


def _recorded(question: Question, stored: Version, window: Window) -> Alterations:
    kind: EventKind = "read" if question.read else "write" if question.wrote else "error"
    name = question.read or (question.wrote if isinstance(question.wrote, str) else None)
    added = [Event(window[-1].number, kind, name or "example")] if question.answer == "no" else []
    return Alterations([_with_events(stored, window, kind, name, added)])


def _with_events(
    stored: Version, window: Window, kind: EventKind, name: str | None, added: list[Event]
) -> Version:
    """What was watched stays as it was, so a check that nothing watches is not proved."""

    def others(turn: Turn) -> tuple[Event, ...]:
        return tuple(e for e in turn.events if e.kind != kind or name not in (None, e.name))

    turns = [replace(turn, events=others(turn)) for turn in window]
    turns[-1] = replace(turns[-1], events=(*turns[-1].events, *added))
    change = f"every {'call of' if kind == 'tool' else kind} {name or 'event'} is removed"
    if added:
        change = f"turn {turns[-1].number} gains {', '.join(map(describe_event, added))}"
    return stored.altered(change, *turns)


def _arguments(wanted: dict[str, Any], flags: str) -> tuple[dict[str, Any], bool]:
    """A check also finds a dotted path as one key, which spares building what it describes."""
    args, telling = dict(wanted), True
    for path, value in wanted.items():
        if (pattern := pattern_in(value)) is not None:
            spelt = spell(pattern, flags)
            texts = [*spelt.texts, *_UNLIKE[:-1], ""]
            found = _first_match(pattern, flags, texts)
            args[path] = texts[0] if found is None else found
            telling &= found is not None or spelt.telling
    return args, telling


def _first_match(pattern: str, flags: str, texts: list[str]) -> str | None:
    found = search_now(pattern, flags, texts)
    return texts[found.at] if found else None


_ALTERERS: dict[str, Callable[[Question, Version, Window], Alterations]] = {
    "contains": _contains,
    "matches": _matches,
    "json": _json,
    "ends_within": _ends_within,
    "fn": _function,
    "tool": _tool,
    "arg": _tool,
    "read": _recorded,
    "wrote": _recorded,
    "logged": _recorded,
}
