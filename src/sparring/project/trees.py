"""The plain values that files are read into, before they are given types."""

import re
from typing import Any

from sparring.domain import limits

Keys = tuple[str | int, ...]
Problem = tuple[Keys, str]
"""Where in a file, and what is wrong there, with its cure."""

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Plain(str):
    """An unquoted scalar. It stays as typed where text is wanted, so `09:30` is never 570."""

    __slots__ = ()

    def typed(self) -> Any:
        """The value where any type may stand: only what JSON would call a number is one."""
        if _INTEGER.fullmatch(self):
            return int(self)
        if _DECIMAL.fullmatch(self):
            return float(self)
        return _WORDS.get(self.lower(), str(self))


def is_null(value: Any) -> bool:
    return value is None or (type(value) is Plain and value in ("", "~", "null", "Null", "NULL"))


def too_many_items(most: int) -> str:
    return f"has more items than the limit of {most}; split the file"


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


class TreeError(Exception):
    """A file cannot be read at all."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line

    @classmethod
    def too_deep(cls, line: int) -> "TreeError":
        return cls(line, f"nested deeper than the limit of {limits.NESTING}; flatten it")

    @classmethod
    def repeated(cls, line: int, key: str) -> "TreeError":
        return cls(line, f"the key {key!r} is repeated; keep one of them")

    @classmethod
    def not_text(cls, raw: bytes, offset: int) -> "TreeError":
        line = raw.count(b"\n", 0, offset) + 1
        return cls(line, "not UTF-8 text, or it holds a control character; save it as UTF-8")
