"""One trial's conversation with the app, and all that the event sources saw of it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from types import TracebackType

from msgspec.structs import replace

from sparring.apps.slots import without_the_slot
from sparring.domain.base import Value
from sparring.domain.errors import AppError, ModelError
from sparring.domain.ports import BrokenReply, Line, Reply, ToolGate, TurnWatch, Watcher
from sparring.domain.transcript import (
    NOTHING_OBSERVED,
    UNWATCHED,
    Message,
    Observed,
    Transcript,
    Turn,
)
from sparring.events.merge import merge


class Connection(Value, frozen=True):
    line: Line
    watchers: Sequence[Watcher]
    """Best first. The reply's own events rank after the first of them."""
    gate: ToolGate | None


class RecordedReply(Reply, frozen=True, kw_only=True):
    """From an app in this process, whose recorder may learn more about the turn later."""

    collect: Callable[[], Awaitable[Observed]]


class _Sources:
    """What can tell of one turn."""

    reply: Reply | BrokenReply | None = None

    def __init__(self, watches: list[TurnWatch]) -> None:
        self.watches = watches

    async def collect(self) -> Observed:
        seen = [await watch.collect() for watch in self.watches]
        if isinstance(self.reply, RecordedReply):
            seen.insert(1, await self.reply.collect())
        elif self.reply:
            seen.insert(1, self.reply.observed)
        return merge(seen)


class Session:
    """Entering runs the app's `setup`; leaving waits for late events, then runs `teardown`."""

    def __init__(self, connect: AbstractAsyncContextManager[Connection], steps_aside: bool) -> None:
        """`steps_aside` lets another trial talk during the last wait for events."""
        self.messages: list[Message] = []
        self._connect, self._steps_aside = connect, steps_aside
        self._turns: list[Turn] = []
        self._sources: list[_Sources] = []
        self._collected = 0

    async def __aenter__(self) -> None:
        self._connection = await self._connect.__aenter__()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None or isinstance(error, Exception):
                last_wait = self._collect_all()
                await (without_the_slot(last_wait) if self._steps_aside else last_wait)
        except BaseException as raised:
            if error is None or not isinstance(raised, AppError):  # the first failure is shown
                kind, error, traceback = type(raised), raised, raised.__traceback__
                raise
        finally:
            for sources in self._sources:
                for watch in sources.watches:
                    watch.close()
            await self._connect.__aexit__(kind, error, traceback)

    def seen(self) -> Transcript:
        """What is known so far."""
        return Transcript(tuple(self._turns))

    async def transcript(self, wait: bool) -> Transcript:
        if wait:
            await self._collect_new()
        return self.seen()

    async def send(self, text: str) -> str:
        """The reply's text. Raises `AppError`, or `ModelError` when the sandbox's model fails."""
        number = len(self._turns) + 1
        self.messages.append(Message("user", text))
        self._turns.append(Turn(number, text, None))
        reply = await self._watched_request(number)
        events, coverage = reply.observed.events, reply.observed.coverage
        if isinstance(reply, BrokenReply):
            self._turns[-1] = Turn(number, text, None, events)
            if self._connection.gate:
                with suppress(AppError):
                    await self._collect_new()
                self._check_sandbox()
            raise AppError(reply.error)
        timing = _rounded(reply.latency_ms), _rounded(reply.first_token_ms)
        self._turns[-1] = Turn(number, text, reply.text, events, coverage, reply.handoff, *timing)
        silent = not reply.text or reply.text.isspace()
        if silent or self._connection.gate:
            await self._confirm_reply(silent and not reply.handoff)
        self.messages.append(Message("app", reply.text))
        return reply.text

    async def _watched_request(self, number: int) -> Reply | BrokenReply:
        connection = self._connection
        sources = _Sources([one.watch(number, connection.gate) for one in connection.watchers])
        self._sources.append(sources)
        headers: dict[str, str] = {}
        for watch in sources.watches:
            headers.update(watch.headers)
        try:
            sources.reply = await connection.line.send(self.messages, number, headers)
        except AppError as error:
            sources.reply = BrokenReply(str(error))
        finally:
            for watch in sources.watches:
                watch.replied()
        return sources.reply

    async def _confirm_reply(self, needs_a_call: bool) -> None:
        try:
            await self._collect_new()
            self._check_sandbox()
            if needs_a_call and not any(e.kind == "tool" for e in self._turns[-1].events):
                raise AppError("the app replied with no text, tool call or handoff")
        except AppError:
            self._turns[-1] = replace(self._turns[-1], reply=None, coverage=UNWATCHED)
            raise

    def _check_sandbox(self) -> None:
        try:
            if self._connection.gate:
                self._connection.gate.check()
        except ModelError:  # what the app made of a tool that we broke is not its behaviour
            self._turns[-1] = Turn(len(self._turns), self._turns[-1].user, None)
            raise

    async def _collect_all(self) -> None:
        """Replies that were collected early are again: an event or a doubt may have come since."""
        early = [turn for turn in self._turns[: self._collected] if turn.reply is not None]
        await self._collect_new()
        for turn in early:
            await self._collect(turn)

    async def _collect_new(self) -> None:
        for turn in self._turns[self._collected :]:
            self._collected += 1
            await self._collect(turn)

    async def _collect(self, turn: Turn) -> None:
        seen = await self._sources[turn.number - 1].collect()
        if seen is not NOTHING_OBSERVED:
            coverage = UNWATCHED if turn.reply is None else seen.coverage
            self._turns[turn.number - 1] = replace(turn, events=seen.events, coverage=coverage)


def _rounded(ms: float | None) -> float | None:
    return None if ms is None else round(ms * 100) / 100
