"""One trial's conversation with the app, and all that the event sources saw of it."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from types import TracebackType

from msgspec.structs import replace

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


class Session:
    """Entering runs the app's `setup`; leaving waits for late events, then runs `teardown`."""

    def __init__(self, connect: AbstractAsyncContextManager[Connection]) -> None:
        self.messages: list[Message] = []
        self._connect = connect
        self._watches: list[TurnWatch] = []
        self._turns: list[Turn] = []
        self._uncollected: dict[int, list[TurnWatch]] = {}

    async def __aenter__(self) -> None:
        self._connection = await self._connect.__aenter__()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                await self._collect()
            elif isinstance(error, Exception):
                with suppress(AppError):  # the first failure is the one to show
                    await self._collect()
        except BaseException as raised:
            kind, error, traceback = type(raised), raised, raised.__traceback__
            raise
        finally:
            for watch in self._watches:
                watch.close()
            await self._connect.__aexit__(kind, error, traceback)

    def seen(self) -> Transcript:
        """What is known so far."""
        return Transcript(tuple(self._turns))

    async def transcript(self, wait: bool) -> Transcript:
        if wait:
            await self._collect()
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
            with suppress(AppError):
                await self._collect()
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
        watches = self._uncollected[number] = []
        headers: dict[str, str] = {}
        for watcher in connection.watchers:
            watches.append(watch := watcher.watch(number, connection.gate))
            self._watches.append(watch)
            headers.update(watch.headers)
        try:
            return await connection.line.send(self.messages, number, headers)
        except AppError as error:
            return BrokenReply(str(error))
        finally:
            for watch in watches:
                watch.replied()

    async def _confirm_reply(self, needs_a_call: bool) -> None:
        try:
            await self._collect()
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

    async def _collect(self) -> None:
        for number in list(self._uncollected):
            seen = [await watch.collect() for watch in self._uncollected.pop(number)]
            if all(observed is NOTHING_OBSERVED for observed in seen):
                continue
            turn = self._turns[number - 1]
            seen.insert(1, Observed(turn.events, turn.coverage))
            merged = merge(seen)
            coverage = UNWATCHED if turn.reply is None else merged.coverage
            self._turns[number - 1] = replace(turn, events=merged.events, coverage=coverage)


def _rounded(ms: float | None) -> float | None:
    return None if ms is None else round(ms * 100) / 100
