"""Rewrite only the stretches of a YAML or JSON text whose values changed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError

from sparring.project import yaml_text
from sparring.project.shapes import untyped
from sparring.project.trees import TreeError

_DASH = re.compile(r"^ *(-)", re.MULTILINE)
_ABSENT = object()


def spelling(value: Any) -> str:
    """Equal only for equal JSON values, so that 1, true and "1" all differ."""
    return json.dumps(untyped(value), sort_keys=True)


def aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of positions, in order. None stands opposite an item that was added or removed."""
    matcher = SequenceMatcher(None, [*map(spelling, old)], [*map(spelling, new)], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield from zip_longest(range(old_start, old_end), range(new_start, new_end))


@dataclass
class _Node:
    start: int
    end: int
    kind: type | None = None
    """`dict` or `list` for a collection."""
    style: str | None = None
    is_block: bool = False
    entries: list["_Entry"] = field(default_factory=list)


@dataclass
class _Entry:
    """A key or an item, with its value and, outside brackets, the comment on its last line."""

    key: str | None
    start: int
    end: int
    value: _Node
    lead: str
    """What lies between it and the entry before."""


class Splicer:
    def __init__(self, text: str, is_json: bool) -> None:
        self._text, self._is_json = text, is_json
        # JSON is YAML, but for tabs, escapes and rare characters. Only positions matter here.
        source = re.sub(r"\\.|[^\n -~]", lambda at: " " * len(at[0]), text) if is_json else text
        self._events = YAML(typ="safe", pure=True).parse(source)

    def edit(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        """`old` is what the text now means."""
        try:
            root = self._node(next(e for e in self._events if isinstance(e, events.NodeEvent)))
        except MarkedYAMLError as error:
            problem = f"{error.problem}; make this change in a text editor"
            raise TreeError(error.problem_mark.line + 1, problem) from None
        return self._text[: root.start] + self._collection(root, old, new) + self._text[root.end :]

    def _node(self, event: Any) -> _Node:
        if isinstance(event, events.CollectionStartEvent):
            return self._collection_node(event)
        start, style = event.start_mark.index, getattr(event, "style", None)
        end = start + len(self._text[start : event.end_mark.index].rstrip(" \n"))
        return _Node(start, end, None, style, is_block=style in ("|", ">") or start == end)

    def _collection_node(self, opening: Any) -> _Node:
        text, is_block = self._text, not opening.flow_style
        kind = dict if isinstance(opening, events.MappingStartEvent) else list
        entries: list[_Entry] = []
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            key, start = None, event.start_mark.index
            after_key = event.end_mark.index
            if kind is dict:
                key = json.loads(text[start:after_key]) if self._is_json else event.value
                start -= 2 * text.endswith("? ", 0, start)  # an explicit key
                event = next(self._events)
            elif is_block and entries and (dash := _DASH.search(text, entries[-1].end)):
                start = dash.start(1)
            elif is_block:
                start = text.rfind("-", 0, opening.end_mark.index + 1)
            value = self._node(event)
            if value.start == value.end:  # an empty value is reported wherever the parser then is
                value.start = value.end = start + 1 if kind is list else after_key + 1
            end = _line_end(text, value.end) if is_block else value.end
            lead = text[entries[-1].end : start] if entries else ""
            entries.append(_Entry(key, start, end, value, lead))
        if is_block:
            return _Node(entries[0].start, entries[-1].end, kind, None, True, entries)
        return _Node(opening.start_mark.index, event.end_mark.index, kind, entries=entries)

    def _collection(self, node: _Node, old: Any, new: Any) -> str:
        first, last = node.entries[0], node.entries[-1]
        margin = self._text[self._text.rfind("\n", 0, first.start) + 1 : first.start]
        if node.is_block:
            gap = "\n" + " " * len(margin)
        else:
            gap = ", " if margin.strip() else f",\n{margin}"
        out = ""
        for entry, key, then, now in _changes(node, old, new):
            lead = (entry and entry.lead) or gap
            if now is _ABSENT:  # the comments above it stay
                out += lead[: lead.rfind("\n")] if node.is_block else ""
                continue
            body = entry and self._changed(entry, then, now, node.is_block, gap)
            style = entry.value.style if entry else None
            body = body or self._added(key, now, style, node.is_block, gap)
            out += (lead if out else "") + body
        return self._text[node.start : first.start] + out.lstrip() + self._text[last.end : node.end]

    def _changed(self, entry: _Entry, old: Any, new: Any, in_block: bool, gap: str) -> str | None:
        """None when the entry has to be written afresh."""
        text, node = self._text, entry.value
        if old is new or spelling(old) == spelling(new):
            return text[entry.start : entry.end]
        if node.entries and new and type(new) is node.kind:
            value = self._collection(node, old, new)
        elif node.is_block:
            return None
        elif self._is_json:
            value = self._json(new, gap)
        else:
            value = yaml_text.inline(new, node.style, in_brackets=not in_block)
        return text[entry.start : node.start] + value + text[node.end : entry.end]

    def _added(
        self, key: str | None, value: Any, style: str | None, in_block: bool, gap: str
    ) -> str:
        if in_block:
            return re.sub(r"\n(?!\n)", gap, yaml_text.entry(key, value, style))
        if self._is_json:
            return ("" if key is None else f"{self._json(key, gap)}: ") + self._json(value, gap)
        return ("" if key is None else f"{yaml_text.inline(key)}: ") + yaml_text.inline(value)

    def _json(self, value: Any, gap: str) -> str:
        step = re.search(r"\n([ \t]+)", self._text) if "\n" in gap else None
        text = json.dumps(untyped(value), ensure_ascii=False, indent=step and step[1])
        return text.replace("\n", gap.removeprefix(","))


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _changes(
    node: _Node, old: Any, new: Any
) -> Iterator[tuple[_Entry | None, str | None, Any, Any]]:
    """Each entry that is or will be there, with its key, its old value and its new one."""
    if node.kind is list:
        for then, now in aligned(old, new):
            entry, was = (None, _ABSENT) if then is None else (node.entries[then], old[then])
            yield entry, None, was, _ABSENT if now is None else new[now]
        return
    for entry in node.entries:  # `$schema` and `<<` are in the text but in neither value
        gone = _ABSENT if entry.key in old else None
        yield entry, entry.key, old.get(entry.key), new.get(entry.key, gone)
    written = {entry.key for entry in node.entries}
    for key, value in new.items():
        if key not in written and (key not in old or spelling(old[key]) != spelling(value)):
            yield None, key, _ABSENT, value
