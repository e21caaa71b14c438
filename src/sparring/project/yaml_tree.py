"""Build plain values from YAML's events, with nothing retyped and the limits held as it reads."""

import json
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from sparring.domain import limits
from sparring.project.trees import Plain, TreeError, too_many_items
from sparring.project.yaml_slips import Slips

_QUOTE_IT = "put text that holds `: `, `#`, `{` or `[`, or starts with a sign, in single quotes"
_SOUGHT = ("contains", "matches", "halt")


class YamlTree:
    def __init__(self, raw: bytes, most_items: Mapping[str, int]) -> None:
        """`most_items` bounds lists at the top of the file, so that reading stops at a long one."""
        self._most_items = most_items
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._slips = Slips(raw.decode(json.detect_encoding(raw), errors="replace"))
        self._next = yaml.CBaseLoader(raw).get_event
        try:
            self.root = self._document()
        except yaml.reader.ReaderError as error:
            raise TreeError.not_text(raw, error.position) from None
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error, self._slips.lines) from None

    def _document(self) -> Any:
        root = None
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                value = self._node(event, "", 0)
                if root and value:
                    raise TreeError(_line(event), "a second document starts here; keep one a file")
                root = root or value
        return root

    def _node(self, event: Any, key: str, depth: int) -> Any:
        """`key` is the nearest one above it."""
        if depth > limits.NESTING:
            raise TreeError.too_deep(_line(event))
        before = self._size
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, key)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(event, depth)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(event, key, depth)
        else:
            return self._alias(event)
        self._size += 1
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _scalar(self, event: Any, key: str) -> str:
        text: str = event.value
        self._size += len(text)
        if event.style in ("|", ">") and key in _SOUGHT:  # nobody is looking for the line's end
            return text.rstrip("\n")
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return text
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise TreeError(_line(event), f"{event.tag} would be read as a YAML tag; {_QUOTE_IT}")
        self._slips.check_text(event, key)
        return Plain(text)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise TreeError(_line(event), f"*{event.anchor} names no earlier anchor; {_QUOTE_IT}")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > limits.FILE_BYTES:
            raise TreeError(_line(event), "its aliases expand past the limit of 1 MB; use fewer")
        return value

    def _list(self, opening: Any, key: str, depth: int) -> list[Any]:
        items: list[Any] = []
        most = self._most_items.get(key, sys.maxsize) if depth == 1 else sys.maxsize
        unquoted = None
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            if len(items) == most:
                raise TreeError(_line(event), f"`{key}` {too_many_items(most)}")
            items.append(self._node(event, key, depth + 1))
            if opening.flow_style:
                left, unquoted = unquoted, event if _is_unquoted(event) else None
                if left and unquoted:
                    self._slips.check_neighbours(left, unquoted, key)
        return items

    def _mapping(self, opening: Any, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(named := self._next(), yaml.MappingEndEvent):
            if not isinstance(named, yaml.ScalarEvent):
                raise TreeError(_line(named), 'a placeholder needs quotes, as in "{{message}}"')
            key, event = named.value, self._next()
            if key in fields:
                raise TreeError.repeated(_line(named), key)
            self._size += len(key)
            value = self._node(event, key, depth + 1)
            if opening.flow_style and not value and _is_unquoted(event):
                self._slips.check_empty_value(named)
            if key != "<<":
                fields[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise TreeError(_line(named), "`<<` merges mappings only; give it an alias")
                for name, item in source.items():
                    merged.setdefault(name, item)
        return merged | fields


def _is_unquoted(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _syntax_error(error: yaml.MarkedYAMLError, lines: list[str]) -> TreeError:
    problem = error.problem or ""
    unclosed = "end of stream" in problem or "expected ','" in problem or "expected ':'" in problem
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    line = mark.line if mark else 0
    if "depth" in problem:
        return TreeError.too_deep(line + 1)
    if lines[line].startswith("```"):
        cure = "remove the lines of ``` around it"
    elif "\t" in lines[line]:
        cure = "indent with spaces, not tabs"
    elif any("\xa0" in text for text in lines):
        cure = "the file has no-break spaces; replace them with plain ones"
    elif "escape" in problem:
        cure = "put a pattern or a Windows path in single quotes"
    else:
        cure = f"check its indentation and brackets, and {_QUOTE_IT}"
    return TreeError(line + 1, f"not valid YAML: {problem}; {cure}")
