"""Spell texts that a JavaScript pattern may match. The real answerer has the last word."""

import re
import string
from functools import cache, lru_cache
from math import prod
from random import Random

from rstr.xeger import Xeger

from sparring.domain.base import Value
from sparring.support.patterns import search_now

_SAMPLES = 120
_LONGEST = 20_000
_NEVER = "(?!)"
_TOKEN = re.compile(
    r"(?P<set>\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u[dD][89abAB]..\\u....|\\u[0-9a-fA-F]{4}"
    r"|\\x[0-9a-fA-F]{2}|\\c[A-Za-z]|\\[^bBk1-9]|\.)"
    r"|\\k<(?P<again>\w+)>|\(\?<(?P<named>\w+)>|\\.",
    re.DOTALL,
)
_LOOKS = re.compile(r"\(\?<?[=!]")
_HALF_A_PAIR = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_ALPHABETS = (" ", string.ascii_lowercase, "123450", string.ascii_uppercase, string.punctuation)


class Spellings(Value, frozen=True):
    texts: list[str]
    """Shortest first."""
    telling: bool
    """Whether it shows, if none of them matches, that nothing would."""


@lru_cache(maxsize=256)
def spell(pattern: str, flags: str) -> Spellings:
    simple = _TOKEN.sub(lambda token: _in_python(token, flags), pattern)
    forms = {simple, re.sub(r"\(\?<?!(?!\))", "(?:", simple), _without_lookarounds(simple)}
    try:
        drawn = [_draw(form) for form in sorted(forms)]
    except (re.error, ValueError, KeyError, IndexError, OverflowError, RecursionError):
        return Spellings([], telling=False)
    texts = {text for some in drawn for text in some}
    # A lookaround can rule out nearly all that is drawn, unless there was little to draw from.
    few = all(len(some) <= _SAMPLES // 10 for some in drawn)
    telling = few or not _LOOKS.search(simple.replace(_NEVER, ""))
    telling &= not _HALF_A_PAIR.search(pattern)
    ordered = sorted(texts, key=lambda text: (len(text), text))
    edged = [form for text in ordered[:10] for form in _in_surroundings(text)]
    return Spellings([text for text in ordered + edged if text], telling)


def _draw(pattern: str) -> set[str]:
    least = max(map(int, re.findall(r"\{(\d+),\}", pattern)), default=0)
    counts = [int(times) or 1 for times in re.findall(r"\)\{(?:\d+,)?(\d+)", pattern)]
    counts += [least + 2] * len(re.findall(r"\)[*+]", pattern))  # groups may nest
    longest = max(map(int, re.findall(r"\{(?:\d+,)?(\d+)", pattern)), default=1)
    if prod(counts) * longest > _LONGEST:
        raise ValueError("its matches are too long to spell")
    writer = Xeger(Random(0), star_plus_limit=least + 2)
    return {writer.xeger(pattern) for _ in range(_SAMPLES)}


def _in_surroundings(text: str) -> list[str]:
    """For a pattern that asks what stands next to its match, as `\\B` does."""
    return [f"{left}{text}{right}" for left in ("", "a", " ") for right in ("", "a", " ")][1:]


def _in_python(token: re.Match[str], flags: str) -> str:
    if token["set"]:
        members = _members(token["set"], flags)
        return f"[{re.escape(members)}]" if members else _NEVER
    if token["again"]:
        return f"(?P={token['again']})"
    return f"(?P<{token['named']}>" if token["named"] else token[0]


@lru_cache(maxsize=1024)
def _members(characters: str, flags: str) -> str:
    """A few characters that JavaScript itself puts in this set, readable ones if there are any."""

    def first_in(alphabet: str) -> str:
        found = search_now(characters, flags.replace("y", ""), [alphabet])
        return alphabet[found.start : found.start + 1] if found else ""

    readable = "".join(map(first_in, (*_ALPHABETS, "\n" if "m" in flags else "")))
    if "i" in flags:
        readable = readable.lower()
    return readable or first_in("\n\t") or first_in(_all_characters())


@cache
def _all_characters() -> str:
    codes = (*range(0xC0, 0xD800), *range(0xE000, 0x20000), *range(0xC0))
    return "".join(map(chr, codes))


def _without_lookarounds(pattern: str) -> str:
    return re.sub(r"\(\?<?[=!](?:\\.|[^()\\])*\)", "", pattern)
