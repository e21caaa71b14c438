"""The keys that point into a reply: `reply`, `tool_calls`, `error`, `thread` and `handoff.path`."""

from collections.abc import Mapping
from typing import Any

from sparring.apps.http.codec import as_text
from sparring.apps.openai_messages import read_call
from sparring.domain.config.app import AppConfig, ReplySelector, ToolCallSelector
from sparring.domain.errors import AppError
from sparring.domain.paths import same_value, values_at
from sparring.domain.transcript import UNWATCHED, Coverage, Event
from sparring.support.text import excerpt

EVERY_TOOL = Coverage(("tool",))


def fits(value: Any, where: Mapping[str, Any]) -> bool:
    """Whether each field has the wanted value: that very one, one of a list, or `*` for any."""
    for path, wanted in where.items():
        if type(wanted) is str and type(value) is dict and value.get(path) == wanted:
            continue  # the usual case, which each event of a stream meets
        if not any(_is_wanted(found, wanted) for found in values_at(value, path)):
            return False
    return True


def _is_wanted(found: Any, wanted: Any) -> bool:
    if wanted == "*":
        return bool(found)
    if isinstance(wanted, str):
        return bool(found == wanted)
    if isinstance(wanted, list) and not isinstance(found, list):
        return any(same_value(found, option) for option in wanted)
    return same_value(found, wanted)


def reply_selector(config: AppConfig) -> ReplySelector | None:
    return ReplySelector(path=config.reply) if isinstance(config.reply, str) else config.reply


class Selectors:
    """The app's settings, in the form that a reply is searched with."""

    def __init__(self, config: AppConfig) -> None:
        calls = config.tool_calls
        self.calls = ToolCallSelector(path=calls) if isinstance(calls, str) else calls
        self.error = config.error.where if config.error else {}
        self.thread = config.thread
        self.handoff = config.handoff.path if config.handoff else None
        self.any = bool(self.calls or self.error or self.thread or self.handoff)


class Selection:
    """What the selectors have found in one turn: in its JSON body, or in its stream's events."""

    def __init__(self, selectors: Selectors, turn: int) -> None:
        self._selectors, self._turn = selectors, turn
        self.events: list[Event] = []
        self.thread: Any = None
        self.handoff = False
        self._listed = False
        self._unreadable = ""

    def search(self, value: Any) -> None:
        """Raises `AppError` when `value` is marked as a failure."""
        selectors = self._selectors
        if selectors.calls:
            self._take_calls(value, selectors.calls)
        if selectors.thread:
            ids = [i for i in values_at(value, selectors.thread) if i is not None and i != ""]
            self.thread = ids[-1] if ids else self.thread
        if selectors.handoff and any(values_at(value, selectors.handoff)):
            self.handoff = True
        if selectors.error:
            for item in [value, *value] if isinstance(value, list) else [value]:
                if fits(item, selectors.error):
                    raise AppError(f"the app reported an error: {excerpt(as_text(item))}")

    def _take_calls(self, value: Any, selector: ToolCallSelector) -> None:
        path, where = selector.path, selector.where
        found = values_at(value, path)
        if path:
            # An empty list on the way to the calls is a list of none, not a wrong path.
            before_star = path.partition("*")[0].removesuffix(".")
            self._listed |= bool(found) or values_at(value, before_star) == [[]]
        else:
            self._listed |= isinstance(value, list) or all(values_at(value, k) for k in where)
        whole = fits(value, where)
        for listed in found:
            for item in listed if isinstance(listed, list) else [listed]:
                if item is not None and (whole or fits(item, where)):
                    self._take_call(item, selector)

    def _take_call(self, item: Any, selector: ToolCallSelector) -> None:
        call = {"name": item} if isinstance(item, str) else item
        if isinstance(call, dict):
            for key, path in (("name", selector.name), ("args", selector.args)):
                if path:
                    call = {**call, key: next(iter(values_at(item, path)), None)}
            if call.get("name") == "":
                return  # a step that used no tool
        try:
            self.events.append(read_call(call, self._turn))
        except ValueError:
            self._unreadable = excerpt(as_text(item), 120)

    def coverage(self) -> Coverage:
        calls = self._selectors.calls
        if calls is None:
            return UNWATCHED
        if self._unreadable:
            return Coverage(
                gap=f"app.tool_calls found a call with no name, {self._unreadable}; "
                "say where it is with `tool_calls: {path, name, args}`"
            )
        if self._listed:
            return EVERY_TOOL
        return Coverage(
            gap=f"the reply of turn {self._turn} has no `{calls.path or min(calls.where)}`, so "
            "app.tool_calls watched nothing; check the path, and have the app send an empty list "
            "when it called no tool"
        )
