"""The seams between a conversation, the app, the event sources and the sandbox."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from sparring.domain.base import Value
from sparring.domain.transcript import NOTHING_OBSERVED, Message, Observed, ResultSource
from sparring.domain.usage import Meter


class ToolSpec(Value, frozen=True):
    """A tool as a model is told of it."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None
    output: dict[str, Any] | None = None


class Ruling(Value, frozen=True):
    """The sandbox's answer to a call. `real` means "run it yourself, then report the result"."""

    source: ResultSource
    result: Any = None
    error: str | None = None
    """Why it was refused."""


class ToolGate(Protocol):
    """One trial's sandbox. Every tool call of that trial passes through it."""

    def offers(self, name: str) -> bool:
        """Whether the simulation's `allow` lets the app use this tool."""

    async def rule(self, tool: ToolSpec, args: Any) -> Ruling:
        """Raises `ModelError` when no result could be fabricated, and keeps it for `check`."""

    def ran(self, tool: ToolSpec, args: Any, result: Any) -> None:
        """Learn a real result, so that later fabricated ones agree with it."""

    def check(self) -> None:
        """Raise the simulator's own failure, if there was one, even if the app swallowed it."""


class Visit(Value, frozen=True, kw_only=True):
    """What an app may know of a trial. It has no question, criterion or world fact."""

    thread: str
    meter: Meter
    page: str = ""
    data: dict[str, Any] = {}
    gate: ToolGate | None = None
    mcp_url: str | None = None


class Reply(Value, frozen=True, kw_only=True):
    text: str
    observed: Observed = NOTHING_OBSERVED
    """The events in the reply itself."""
    handoff: bool | None = None
    latency_ms: float | None = None
    first_token_ms: float | None = None


class BrokenReply(Value, frozen=True):
    """A reply that failed, with the events that arrived whole before it did."""

    error: str
    observed: Observed = NOTHING_OBSERVED


class Line(Protocol):
    """One conversation with an app."""

    async def send(
        self, messages: Sequence[Message], turn: int, headers: Mapping[str, str]
    ) -> Reply | BrokenReply:
        """Send the last message. `headers` come from the event sources. May raise `AppError`."""


class Endpoint(Protocol):
    """A kind of app, open for the length of a run."""

    @property
    def carries_history(self) -> bool:
        """Whether a second message can continue the first."""

    def connect(self, visit: Visit) -> AbstractAsyncContextManager[Line]:
        """Runs `setup` on entry and `teardown` on exit. Either may raise `AppError`."""


class TurnWatch(Protocol):
    """One event source's watch over one turn."""

    @property
    def headers(self) -> Mapping[str, str]:
        """To be sent with the turn's request."""

    def replied(self) -> None:
        """The request has ended, well or not. The wait for late events starts now."""

    async def collect(self) -> Observed:
        """All that was seen, after a bounded wait. Called after `replied`, and again at the end."""

    def close(self) -> None:
        """Forget the turn. Always called, even when the trial is cancelled."""


class Watcher(Protocol):
    """An event source, open for the length of a run."""

    def watch(self, turn: int, gate: ToolGate | None) -> TurnWatch: ...
