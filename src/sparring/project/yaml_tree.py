"""Build plain values from YAML's events: lines kept, nothing retyped, limits held as it reads."""

import re
from typing import Any

import yaml

from sparring.domain import limits
from sparring.project.trees import Keys, Plain, TreeError

_NUMBER_SIGN = re.compile(r"(?<![ \t])[ \t]+#\d")
_QUOTE_IT = "put text that holds `: `, `#`, `{` or `[`, or starts with a sign, in single quotes"


class YamlTree:
    def __init__(self, raw: bytes, *, keeps_lines: bool = False) -> None:
        self.lines: dict[Keys, int] = {}
        self._keeps_lines = keeps_lines
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        text = raw.decode("utf-8-sig", errors="replace")
        self._text_lines = re.split(r"\r\n?|\n", text) if _NUMBER_SIGN.search(text) else []
        self._parser = yaml.CBaseLoader(raw)
        try:
            self.root = self._document()
        except yaml.reader.ReaderError as error:
            raise TreeError.not_text(raw, error.position) from None
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error, text) from None

    def _next(self) -> Any:
        return self._parser.get_event()

    def _document(self) -> Any:
        root = None
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                value = self._node(event, ())
                if root and value:
                    raise TreeError(_line(event), "a second document starts here; keep one a file")
                root = root or value
        return root

    def _node(self, event: Any, keys: Keys) -> Any:
        if len(keys) > limits.NESTING:
            raise TreeError.too_deep(_line(event))
        if self._keeps_lines:
            self.lines.setdefault(keys, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(keys)
        else:
            value = []
            while not isinstance(item := self._next(), yaml.SequenceEndEvent):
                value.append(self._node(item, (*keys, len(value))))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _scalar(self, event: Any) -> str:
        self._size += len(event.value)
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return str(event.value)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise TreeError(_line(event), f"{event.tag} would be read as a YAML tag; {_QUOTE_IT}")
        end = event.end_mark
        line = self._text_lines[end.line] if end.line < len(self._text_lines) else ""
        if line and _NUMBER_SIGN.match(line, end.column):  # `order #1042` would lose its number
            raise TreeError(
                end.line + 1,
                f"YAML would drop {line[end.column :].strip()!r} as a comment; "
                "put the text in quotes, or a space after the #",
            )
        return Plain(event.value)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise TreeError(_line(event), f"*{event.anchor} names no earlier anchor; {_QUOTE_IT}")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > limits.FILE_BYTES:
            raise TreeError(_line(event), "its aliases expand past the limit of 1 MB; use fewer")
        return value

    def _mapping(self, keys: Keys) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise TreeError(_line(event), 'a placeholder needs quotes, as in "{{message}}"')
            key = event.value
            if key in fields:
                raise TreeError.repeated(_line(event), key)
            self._size += len(key)
            if self._keeps_lines:
                self.lines[(*keys, key)] = _line(event)
            value = self._node(self._next(), (*keys, key))
            if key != "<<":
                fields[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise TreeError(_line(event), "`<<` merges mappings only; give it an alias")
                for name, item in source.items():
                    merged.setdefault(name, item)
        return merged | fields


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> TreeError:
    problem = error.problem or ""
    unclosed = "end of stream" in problem or "expected ','" in problem or "expected ':'" in problem
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    line = mark.line if mark else 0
    source = "".join(text.split("\n")[line : line + 1])
    if "depth" in problem:
        return TreeError.too_deep(line + 1)
    if source.startswith("```"):
        cure = "remove the lines of ``` around it"
    elif "\t" in source:
        cure = "indent with spaces, not tabs"
    elif "\xa0" in text:
        cure = "the file has no-break spaces; replace them with plain ones"
    elif "escape" in problem:
        cure = "put a pattern or a Windows path in single quotes"
    else:
        cure = f"check its indentation and brackets, and {_QUOTE_IT}"
    return TreeError(line + 1, f"not valid YAML: {problem}; {cure}")
