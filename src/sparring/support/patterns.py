"""True JavaScript patterns, run by QuickJS under a time limit. A slow one holds up no other."""

import asyncio
import json
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

from sparring.domain import limits
from sparring.domain.base import Value
from sparring.domain.errors import BrokenQuestionError

# Strings cross as JSON text, because a lone surrogate cannot cross any other way.
_SEARCH = """input => {
    const [source, flags, texts] = JSON.parse(input);
    const pattern = new RegExp(source, flags);
    for (const [at, text] of texts.entries()) {
        pattern.lastIndex = 0;
        const found = pattern.exec(text);
        if (found) return JSON.stringify([at, found.index, found.index + found[0].length]);
    }
    return "null";
}"""
_SHORT_TEXT = 50_000
_GLANCE_SECONDS = 0.005
_SECONDS_ONCE_BROKEN = 0.02
_STAYS_BROKEN_SECONDS = 10
_MOST_STRETCH = 3
_per_thread = threading.local()


class Match(Value, frozen=True):
    at: int
    """Which of the texts matched."""
    start: int
    end: int


class _OutOfTimeError(BrokenQuestionError):
    pass


async def search(pattern: str, flags: str, texts: Sequence[str]) -> Match | None:
    """The first match in the first text that has one. Raises `BrokenQuestionError`."""
    if problem := pattern_problem(pattern, flags):
        raise BrokenQuestionError(problem)
    if sum(map(len, texts)) < _SHORT_TEXT:  # nearly always over sooner than a thread could start
        with suppress(_OutOfTimeError):
            return _attempt(pattern, flags, texts, _GLANCE_SECONDS)
    lane = _lane(pattern, flags)
    return await asyncio.wrap_future(lane.thread.submit(lane.search, texts))


@lru_cache(maxsize=4096)
def pattern_problem(pattern: str, flags: str = "i") -> str | None:
    """Why the pattern does not compile, or None when it does."""
    try:
        search_now(pattern, flags, [])
    except BrokenQuestionError as error:
        return str(error)
    return None


def search_now(
    pattern: str, flags: str, texts: Sequence[str], seconds: float = limits.PATTERN_SECONDS
) -> Match | None:
    """As `search`, but on the caller's thread.

    QuickJS counts the CPU time of the whole process. Where other threads used up the pattern's
    seconds, it starts again with a limit that allows for them.
    """
    allowed, spent = seconds, 0.0
    while True:
        began = time.thread_time()
        try:
            return _attempt(pattern, flags, texts, allowed)
        except _OutOfTimeError:
            own = time.thread_time() - began
            spent += own
            if spent >= 0.95 * seconds:
                raise
            allowed *= seconds / max(own, seconds / _MOST_STRETCH)


class _Lane:
    """One pattern's own thread, for its long searches."""

    def __init__(self, pattern: str, flags: str) -> None:
        self.thread = ThreadPoolExecutor(1)
        self._pattern, self._flags = pattern, flags
        self._overran = -math.inf

    def search(self, texts: Sequence[str]) -> Match | None:
        """Once the question is known to be broken, the trials in line do not each wait it out."""
        broken = time.monotonic() - self._overran < _STAYS_BROKEN_SECONDS
        seconds = _SECONDS_ONCE_BROKEN if broken else limits.PATTERN_SECONDS
        try:
            return search_now(self._pattern, self._flags, texts, seconds)
        except _OutOfTimeError:
            self._overran = self._overran if broken else time.monotonic()
            raise


_lane = lru_cache(maxsize=16)(_Lane)


def _attempt(pattern: str, flags: str, texts: Sequence[str], seconds: float) -> Match | None:
    import quickjs

    if not hasattr(_per_thread, "search"):
        _per_thread.context = quickjs.Context()
        _per_thread.search = _per_thread.context.eval(_SEARCH)
    _per_thread.context.set_time_limit(seconds)
    try:
        found = json.loads(_per_thread.search(json.dumps([pattern, flags, texts])))
    except quickjs.JSException as error:
        raise _broken(pattern, flags, str(error).splitlines()[0]) from None
    if not found:
        return None
    at, start, end = found
    return Match(at, _characters(texts[at], start), _characters(texts[at], end))


def _characters(text: str, units: int) -> int:
    """JavaScript counts an emoji as two."""
    if text.isascii():
        return units
    wide = text[:units].encode("utf-16-le", "surrogatepass")
    return len(wide[: 2 * units].decode("utf-16-le", "surrogatepass"))


def _broken(pattern: str, flags: str, reason: str) -> BrokenQuestionError:
    named = f"invalid regex /{pattern}/{flags}"
    if "interrupted" in reason:
        return _OutOfTimeError(
            f"{named}: it ran past the limit of {limits.PATTERN_SECONDS} s; avoid nested repeats"
        )
    if pattern.startswith("(?") and ")" in pattern[2:6]:
        reason += "; patterns are JavaScript, so put flags in `flags`"
    return BrokenQuestionError(f"{named}: {reason}")
