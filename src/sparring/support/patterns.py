"""True JavaScript patterns, run by QuickJS off the event loop and under a time limit."""

import asyncio
import json
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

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
        if (found) {
            const start = [...text.slice(0, found.index)].length;
            return JSON.stringify([at, start, start + [...found[0]].length]);
        }
    }
    return "null";
}"""
_per_thread = threading.local()


class Match(Value, frozen=True):
    at: int
    """Which of the texts matched."""
    start: int
    end: int


async def search(pattern: str, flags: str, texts: Sequence[str]) -> Match | None:
    """The first match in the first text that has one. Raises `BrokenQuestionError`."""
    if problem := pattern_problem(pattern, flags):
        raise BrokenQuestionError(problem)
    return await asyncio.to_thread(search_now, pattern, flags, texts)


@lru_cache(maxsize=4096)
def pattern_problem(pattern: str, flags: str = "i") -> str | None:
    """Why the pattern does not compile, or None when it does."""
    try:
        search_now(pattern, flags, [])
    except BrokenQuestionError as error:
        return str(error)
    return None


def search_now(pattern: str, flags: str, texts: Sequence[str]) -> Match | None:
    """As `search`, but on the caller's thread."""
    import quickjs

    try:
        found = json.loads(_engine()(json.dumps([pattern, flags, texts])))
    except quickjs.JSException as error:
        reason = str(error).splitlines()[0]
        if "interrupted" in reason:
            reason = f"it ran past the limit of {limits.PATTERN_SECONDS} s; avoid nested repeats"
        elif pattern.startswith("(?") and ")" in pattern[2:6]:
            reason += "; patterns are JavaScript, so put flags in `flags`"
        raise BrokenQuestionError(f"invalid regex /{pattern}/{flags}: {reason}") from None
    return Match(*found) if found else None


def _engine() -> Any:
    if not hasattr(_per_thread, "search"):
        import quickjs

        _per_thread.context = quickjs.Context()
        _per_thread.context.set_time_limit(limits.PATTERN_SECONDS)
        _per_thread.search = _per_thread.context.eval(_SEARCH)
    return _per_thread.search
