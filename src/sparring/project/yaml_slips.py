"""Refuse valid YAML that would quietly mean something other than what a person typed."""

import re
from functools import cached_property
from typing import Any

from sparring.project.trees import Plain, TreeError

_NUMBER_SIGN = re.compile(r"(?<![ \t])[ \t]+#\d")
_IN_CURLY_QUOTES = re.compile(r"“(.*”|[^”]*)|‘(.*’|[^’]*)", re.DOTALL)
_REST_OF_A_NUMBER = re.compile(r"\d{1,3}(?![\d:/-])")
_COLON = re.compile(r"\s*:")
_LISTS_OF_TEXT = ("says", "contains")
_DEEPEST_INDENT = 200
_PROSE = ("says", "who", "persona", "goal", "knows", "world", "reference", "ask", "criteria")


class Slips:
    """Its methods take the parser's events for unquoted text, and raise `TreeError`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._has_number_signs = "#" in text and bool(_NUMBER_SIGN.search(text))

    @cached_property
    def lines(self) -> list[str]:
        """As the parser counts them."""
        return [*re.split("\r\n|[\r\n\x85\u2028\u2029]", self._text), ""]

    def check_text(self, event: Any, key: str) -> None:
        text, start, end = event.value, event.start_mark, event.end_mark
        if self._has_number_signs and _NUMBER_SIGN.match(self.lines[end.line], end.column):
            raise TreeError(
                end.line + 1,
                f"YAML would drop {self.lines[end.line][end.column :].strip()!r} as a comment; "
                "put the text in quotes, or a space after the #",
            )
        if text.startswith(("“", "‘")) and key not in _PROSE and _IN_CURLY_QUOTES.fullmatch(text):
            raise TreeError(
                start.line + 1,
                "its curly quotes would be part of the text; type straight ones instead, "
                "or around them",
            )
        if text.startswith("-") and text[1:2].isalpha() and self._is_below_its_key(start):
            raise TreeError(start.line + 1, "an item of a list needs a space after its dash")
        if end.line > start.line and self._before(start).endswith("-"):
            self._check_no_item_between(start.line + 1, end.line)

    def check_neighbours(self, left: Any, right: Any, key: str) -> None:
        """Two items in brackets. `[429,503]` may be numbers, but `[$1,200]` is a price."""
        touch = left.end_mark.index + 1 == right.start_mark.index
        if not (touch and left.value[-1:].isdecimal() and _REST_OF_A_NUMBER.match(right.value)):
            return
        are_numbers = all(not isinstance(Plain(e.value).typed(), str) for e in (left, right))
        if key in _LISTS_OF_TEXT or not are_numbers:
            raise TreeError(
                right.start_mark.line + 1,
                f"the comma would cut '{left.value},{right.value}' in two; put it in quotes, "
                "or put a space after the comma if two items are meant",
            )

    def check_empty_value(self, key: Any) -> None:
        """In braces, `{name: Smith, John}` makes a key of John."""
        if not _COLON.match(self.lines[key.end_mark.line], key.end_mark.column):
            raise TreeError(
                key.start_mark.line + 1,
                f"{key.value!r} would be a key with no value; inside braces, put text that holds "
                "a comma or a brace in quotes, and a space after each key's colon",
            )

    def _before(self, mark: Any) -> str:
        return str(self.lines[mark.line][: mark.column]).strip()

    def _is_below_its_key(self, mark: Any) -> bool:
        opens_line = mark.column < _DEEPEST_INDENT and not self._before(mark)
        return opens_line and self.lines[mark.line - 1].rstrip().endswith(":")

    def _check_no_item_between(self, first: int, last: int) -> None:
        for at in range(first, last + 1):
            if self.lines[at].lstrip().startswith("- "):
                raise TreeError(
                    at + 1,
                    "this item would be joined to the text above it; line its dash up with the "
                    "others, or put the whole text in quotes",
                )
