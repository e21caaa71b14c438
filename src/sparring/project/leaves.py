"""Read one plain value as text, a number, one of some choices, or free JSON."""

import math
import re
from collections.abc import Callable
from typing import Any

from msgspec import inspect as types

from sparring.domain import limits
from sparring.project.trees import Plain, is_null

Reader = Callable[[Any], Any]
QUOTE_IT = "put text that holds `: ` or starts with a bracket in quotes"
_SYNONYMS = {"true": "yes", "yes": "true", "false": "no", "no": "false"}
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class MisfitError(Exception):
    """Ends a sentence that starts with the key's name."""

    @classmethod
    def must_be(cls, wanted: str, value: Any, cure: str = "") -> "MisfitError":
        return cls(f"must be {wanted}, not {_seen(value)}{cure and f'; {cure}'}")


def _seen(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if is_null(value) else repr(spelt(value)[:80])


def spelt(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def any_text(value: Any) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise MisfitError("holds half of a \\u surrogate pair; write the whole character")
        return str(value)
    if value is None or isinstance(value, dict | list | tuple):
        raise MisfitError.must_be("text", value, QUOTE_IT if value else "")
    return spelt(value)


def filled_text(value: Any) -> str:
    text = any_text(value)
    if not text.strip():
        raise MisfitError("is blank; fill it in or remove it")
    return text


def free_json(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise MisfitError(f"is nested deeper than the limit of {limits.NESTING}; flatten it")
    if isinstance(value, str):
        return value.typed() if isinstance(value, Plain) else any_text(value)
    if isinstance(value, dict):
        return {any_text(spelt(key)): free_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [free_json(item, depth + 1) for item in value]
    return value


def number_reader(kind: types.IntType | types.FloatType) -> Reader:
    whole = isinstance(kind, types.IntType)
    bounds = {"at least": kind.ge, "over": kind.gt, "at most": kind.le}
    wanted = ", ".join(
        ["a whole number" if whole else "a number"]
        + [f"{words} {bound}" for words, bound in bounds.items() if bound is not None]
    )

    def number(value: Any) -> float:
        try:
            read = float(spelt(value))
        except ValueError:
            read = math.nan
        if kind.le is not None and read > kind.le > 1:
            raise MisfitError(f"is {spelt(value)[:20]}, over the limit of {kind.le}; lower it")
        if (
            not math.isfinite(read)
            or (whole and not read.is_integer())
            or (kind.ge is not None and read < kind.ge)
            or (kind.gt is not None and read <= kind.gt)
            or (kind.le is not None and read > kind.le)
        ):
            raise MisfitError.must_be(wanted, value)
        return int(read) if whole else read

    return number


def choice_reader(options: tuple[Any, ...]) -> Reader:
    by_spelling = {spelt(option).lower(): option for option in options}
    synonyms = {_SYNONYMS[word]: one for word, one in by_spelling.items() if word in _SYNONYMS}
    by_spelling = synonyms | by_spelling
    cure = "to want the opposite, set `answer: no`" if options == (True,) else ""

    def choice(value: Any) -> Any:
        spelling = spelt(value).strip().lower()
        if spelling not in by_spelling:
            raise MisfitError.must_be(" or ".join(map(spelt, options)), value, cure)
        return by_spelling[spelling]

    return choice
