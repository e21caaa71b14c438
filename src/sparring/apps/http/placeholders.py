"""`{{placeholders}}`: compiled once, and filled in on parsed values, so text is never expanded."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from uuid import uuid4

from sparring.apps.http.codec import as_text
from sparring.domain.errors import AppError
from sparring.domain.paths import values_at
from sparring.domain.ports import Visit
from sparring.domain.transcript import Message
from sparring.project.trees import Keys

PLACEHOLDER = re.compile(r"\{\{\s*(\w(?:[^{}]*[^{}\s])?)\s*\}\}")
LEFT_OUT: Any = object()
"""The value of a placeholder that has none: the key, header or parameter is not sent."""
SAYS_THE_MESSAGE = frozenset({"message", "messages"})


class Scope:
    """What one trial's placeholders stand for, at this moment."""

    def __init__(self, visit: Visit, app_issues_thread: bool) -> None:
        self.visit = visit
        self.thread: Any = LEFT_OUT if app_issues_thread else visit.thread
        self.saved: dict[str, Any] = {}
        self.messages: Sequence[Message] = ()
        self._uuid = ""

    def new_request(self) -> None:
        self._uuid = ""

    def uuid(self) -> str:
        self._uuid = self._uuid or str(uuid4())
        return self._uuid


Fill = Callable[[Scope], Any]


def chat_messages(messages: Sequence[Message]) -> list[dict[str, str]]:
    return [
        {"role": "user" if message.role == "user" else "assistant", "content": message.text}
        for message in messages
    ]


def _mcp_url(scope: Scope) -> Any:
    return scope.visit.mcp_url or LEFT_OUT


SIMPLE: dict[str, Fill] = {
    "message": lambda scope: scope.messages[-1].text if scope.messages else "",
    "messages": lambda scope: chat_messages(scope.messages),
    "thread": lambda scope: scope.thread,
    "uuid": Scope.uuid,
    "page": lambda scope: scope.visit.page,
    "data": lambda scope: scope.visit.data,
    "mcp_url": _mcp_url,
}


def _lookup(name: str) -> Fill:
    family, _, path = name.partition(".")

    def data(scope: Scope) -> Any:
        known = scope.visit.data
        return known[path] if path in known else next(iter(values_at(known, path)), LEFT_OUT)

    def saved(scope: Scope) -> Any:
        if found := values_at(scope.saved, path):
            return found[0]
        raise AppError(f"{{{{{name}}}}} has no value; no step of app.setup has saved {path!r}")

    return SIMPLE.get(name) or (data if family == "data" else saved)


def compile_text(template: str, escape: Callable[[str], str] = str) -> Fill:
    """Fills to text, or to `LEFT_OUT`. Only the placeholders' values are escaped."""
    first, *rest = PLACEHOLDER.split(template)
    slots = [(name, _lookup(name), text) for name, text in zip(rest[::2], rest[1::2], strict=True)]
    alone = PLACEHOLDER.fullmatch(template) is not None

    def fill(scope: Scope) -> Any:
        pieces = [first]
        for name, lookup, text in slots:
            value = lookup(scope)
            if value is LEFT_OUT:
                if alone or name in SIMPLE:
                    return LEFT_OUT
                raise missing_data(name)
            pieces += escape(as_text(value)), text
        return "".join(pieces)

    return fill


def missing_data(name: str) -> AppError:
    return AppError(f"{{{{{name}}}}} has no value; add it to the simulation's `data`")


def compile_value(template: Any) -> Fill:
    """Fills to a JSON value. A placeholder that is a whole value keeps its type."""
    if not any(placeholders_in(template)):
        return lambda _: template
    if isinstance(template, str):
        whole = PLACEHOLDER.fullmatch(template)
        return _lookup(whole[1]) if whole else compile_text(template)
    if isinstance(template, dict):
        fields = [(key, compile_value(value)) for key, value in template.items()]
        return lambda scope: {k: v for k, fill in fields if (v := fill(scope)) is not LEFT_OUT}
    items = [compile_value(item) for item in template]
    return lambda scope: [v for fill in items if (v := fill(scope)) is not LEFT_OUT]


def placeholders_in(template: Any, at: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Each placeholder's place and name."""
    if isinstance(template, str):
        yield from ((at, name) for name in PLACEHOLDER.findall(template))
    elif isinstance(template, dict):
        for key, value in template.items():
            yield from placeholders_in(value, (*at, key))
    elif isinstance(template, list | tuple):
        for index, item in enumerate(template):
            yield from placeholders_in(item, (*at, index))


def names_in(*templates: Any) -> set[str]:
    return {name for _, name in placeholders_in(templates)}
