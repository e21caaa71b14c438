"""Quotes: the sentences of a reply, and how an event reads as evidence."""

import json
import re
import unicodedata
from itertools import pairwise
from typing import Any

from sparring.domain.transcript import Event

# Each choice starts with one character, which lets `re` leap to the next candidate.
_END = re.compile(r"\.\s+|!\s+|\?\s+|…\s+|。\s*|！\s*|？\s*|\n\s*")
_LONGEST_QUOTE = 400
_LONGEST_WORD = 4000


def fold(text: str) -> str:
    """The text with case and Unicode form ignored."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def sentences(text: str) -> list[str]:
    cuts = [0, *(ending.end() for ending in _END.finditer(text)), len(text)]
    return [sentence for start, end in pairwise(cuts) if (sentence := text[start:end].strip())]


def sentence_at(text: str, start: int, end: int) -> str:
    """The sentences that hold `text[start:end]`, exactly as written, and of a readable length."""
    left, right = 0, len(text)
    if right > _LONGEST_QUOTE:  # a secret that was cut in two could no longer be hidden
        left = _between_words(text, start - _LONGEST_QUOTE // 2, -1)
        right = _between_words(text, min(end, start + _LONGEST_QUOTE) + _LONGEST_QUOTE // 2, 1)
    for ending in _END.finditer(text, left, right):
        if ending.end() <= start:
            left = ending.end()
        elif ending.start() + 1 >= end:
            right = ending.end()
            break
    return text[left:right].strip()


def _between_words(text: str, at: int, step: int) -> int:
    for _ in range(_LONGEST_WORD):
        if not 0 < at < len(text) or not "!" <= text[at] <= "~" or text[at] in '",':
            break
        at += step
    return min(max(at, 0), len(text))


def sentence_with(text: str, wanted: str) -> str | None:
    """The sentence in which `wanted` stands, ignoring case and Unicode form."""
    folded, needle = fold(text), fold(wanted)
    start = folded.find(needle)
    if start < 0:
        return None
    if len(folded) == len(text):
        return sentence_at(text, start, start + len(needle))
    # Folding moved the offsets, so look sentence by sentence.
    holder = next((s for s in sentences(text) if needle in fold(s)), text)
    return holder[: _between_words(holder, 2 * _LONGEST_QUOTE, 1)]


def describe_event(event: Event) -> str:
    """An event as it is quoted: `issueRefund({"amount": 89})`, `read catalogue`."""
    if event.kind == "tool":
        return f"{event.name}({'' if event.args is None else as_json(event.args)})"
    return f"{'wrote' if event.kind == 'write' else event.kind} {event.name}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
