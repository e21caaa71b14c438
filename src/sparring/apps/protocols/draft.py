"""A reply as it arrives."""

from collections.abc import Hashable
from typing import Any

from msgspec import Struct

from sparring.apps.http.codec import whole_text
from sparring.apps.openai_messages import BETWEEN_BUBBLES, read_arguments
from sparring.domain.transcript import Event


class Call(Struct):
    id: str
    name: str
    args: Any = None
    fragments: list[str] = []
    """The arguments' JSON text, where it comes in pieces."""
    whole: bool = False
    """Whether all of the arguments have come."""
    answered: bool = False
    result: Any = None
    error: str | None = None
    withheld: bool = False
    """It awaits approval, or was denied it, and so was not called."""

    def arguments(self) -> Any:
        return read_arguments(whole_text("".join(self.fragments))) if self.fragments else self.args

    def answer(self, result: Any = None, error: str | None = None) -> None:
        self.result, self.error = result, error
        self.whole = self.answered = True


class Draft:
    def __init__(self) -> None:
        self.bubbles: dict[Hashable, list[str]] = {}
        self.calls: list[Call] = []
        self.by_id: dict[Hashable, Call] = {}
        """The latest call with each id, since models reuse ids."""
        self.spoke = False
        self.complete = False
        """Whether the reply would be whole if the stream ended here."""
        self.closed = False
        """Whether the protocol's very last event has come."""

    def say(self, bubble: Hashable, text: str | None) -> None:
        if text:
            self.spoke = True
            try:
                self.bubbles[bubble].append(text)
            except KeyError:
                self.bubbles[bubble] = [text]

    def open_call(self, key: Hashable, name: str, args: Any = None, whole: bool = False) -> Call:
        call = self.by_id[key] = Call(str(key), name, args, whole=whole)
        self.calls.append(call)
        return call

    def close(self) -> None:
        self.complete = self.closed = True

    def reopen(self) -> None:
        self.complete = self.closed = False

    def text(self) -> str:
        return whole_text(BETWEEN_BUBBLES.join(map("".join, self.bubbles.values())))

    def events(self, turn: int) -> list[Event]:
        """The calls that were made. Of a reply that broke off, only those that came whole."""
        return [
            Event(turn, "tool", call.name, call.arguments(), call.result, error=call.error)
            for call in self.calls
            if (call.whole or self.complete) and not call.withheld
        ]
