"""What was said and done in a conversation, and how much of it was watched."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from sparring.domain.base import Value

Speaker = Literal["user", "app"]
EventKind = Literal["tool", "read", "write", "error"]
ResultSource = Literal["fabricated", "fixed", "real", "refused"]


class Message(Value, frozen=True, gc=False):
    role: Speaker
    text: str


OnMessage = Callable[[str, int, Message], None]
"""Hears each message as it is said, with the simulation's name and the trial's index."""


class Event(Value, frozen=True):
    """Something that the app did."""

    turn: int
    kind: EventKind
    name: str
    args: Any = None
    """None when the source did not record them, which is not the same as `{}`."""
    result: Any = None
    fabricated: bool = False
    source: ResultSource | None = None
    """Where a sandboxed tool's result came from; None outside the sandbox."""
    error: str | None = None
    """Why the call failed or was refused."""


class Coverage(Value, frozen=True, omit_defaults=True):
    """What was watched to the end of one turn. Only this lets absence answer `no`."""

    kinds: tuple[EventKind, ...] = ()
    """Kinds of which every event was seen."""
    named: tuple[tuple[EventKind, str], ...] = ()
    """Single tools, reads and writes that were watched; the name "" stands for "any write"."""
    gap: str = ""
    """Why a source that is set up saw less than it should, and the cure."""

    def sees(self, kind: EventKind, name: str | None = None) -> bool:
        return kind in self.kinds or (kind, name or "") in self.named


UNWATCHED = Coverage()


class Observed(Value, frozen=True):
    """What one source, or all of them together, saw in one turn."""

    events: tuple[Event, ...] = ()
    coverage: Coverage = UNWATCHED


NOTHING_OBSERVED = Observed()


class Turn(Value, frozen=True):
    """One message and its reply."""

    number: int
    user: str
    reply: str | None
    """None when no complete reply came."""
    events: tuple[Event, ...] = ()
    coverage: Coverage = UNWATCHED
    handoff: bool | None = None
    """Whether the reply's `app.handoff.path` was set; None when nothing looked."""
    latency_ms: float | None = None
    first_token_ms: float | None = None


class Transcript(Value, frozen=True):
    """The turns that an answerer may look at."""

    turns: tuple[Turn, ...]

    @property
    def messages(self) -> list[Message]:
        return messages_of(self.turns)

    @property
    def events(self) -> list[Event]:
        return [event for turn in self.turns for event in turn.events]

    @property
    def replied(self) -> list[Turn]:
        """The turns that got a complete reply."""
        return [turn for turn in self.turns if turn.reply is not None]

    @property
    def observed(self) -> bool:
        """Whether any source saw or watched anything."""
        return any(t.events or t.coverage.kinds or t.coverage.named for t in self.turns)

    def window(self, first: int | None, last: int | None) -> "Transcript":
        if first is None and last is None:
            return self
        return Transcript(self.turns[(first or 1) - 1 : last])


def messages_of(turns: Iterable[Turn]) -> list[Message]:
    messages = []
    for turn in turns:
        if turn.user:
            messages.append(Message("user", turn.user))
        if turn.reply is not None:
            messages.append(Message("app", turn.reply))
    return messages


def turns_of(messages: Iterable[Message]) -> list[Turn]:
    """Pair messages into turns. A greeting, or a second reply in a row, has an empty `user`."""
    turns: list[Turn] = []
    for message in messages:
        if message.role == "user":
            turns.append(Turn(len(turns) + 1, message.text, None))
        elif turns and turns[-1].reply is None:
            turns[-1] = Turn(len(turns), turns[-1].user, message.text)
        else:
            turns.append(Turn(len(turns) + 1, "", message.text))
    return turns
