"""The recorder for an app that runs in Sparring's own process: no ticket and no socket."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec

from sparring.domain.ports import ToolGate, ToolSpec
from sparring.domain.transcript import Observed
from sparring.events.recorder.coverage import Marked
from sparring.events.recorder.journal import Journal
from sparring.events.recorder.messages import Ask, Message
from sparring.trace import inventory
from sparring.trace.carry import carry_into_tasks
from sparring.trace.hooks import hook_runtime
from sparring.trace.scope import Turn, current


def wrapped_tools() -> list[ToolSpec]:
    return msgspec.convert(inventory.specs(), list[ToolSpec])


def has_blocking_tools() -> bool:
    """Whether a wrapped tool would hold up its thread while the sandbox rules on it."""
    return not all(signature.is_async for signature in inventory.tools.values())


class LocalTurn:
    """One turn of a function app. It is the turn's link too, so any thread may call it."""

    def __init__(self, turn: int, gate: ToolGate | None, marked: Marked) -> None:
        hook_runtime()
        self._journal = Journal(turn, gate, marked)
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()  # Sparring's own work is not the app's
        self._rulings: set[Any] = set()
        self._thread = threading.get_ident()
        self._turn = Turn(self, gate is not None, self._thread)

    async def run(self, work: Callable[[], Awaitable[Any]]) -> Any:
        carry_into_tasks(asyncio.get_running_loop())
        token = current.set(self._turn)
        try:
            return await work()
        finally:
            current.reset(token)
            self._turn.release()

    async def collect(self) -> Observed:
        if inventory.in_use():
            return await self._journal.collect(time.monotonic())
        return await self.seen_so_far()

    async def seen_so_far(self) -> Observed:
        """The events, with no wait for more, and so with no coverage."""
        await asyncio.sleep(0)  # they travel by the loop's queue
        return Observed(self._journal.observed().events)

    def abandon(self) -> None:
        if self._turn.live:
            self._journal.void("the app was still at work when the wait after its reply ended")
        self._turn.abandon()
        for ruling in list(self._rulings):
            ruling.cancel()

    def send(self, message: dict[str, Any]) -> None:
        self._on_loop(self._journal.note, msgspec.convert(message, Message))

    send_late = send

    def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        if threading.get_ident() == self._thread:
            raise RuntimeError("wrap a sync tool as its module is imported, or make it async")
        if not self._turn.live:
            raise RuntimeError("the turn is over")
        rule = self._journal.rule(msgspec.convert(message, Ask))
        ruling = self._context.copy().run(asyncio.run_coroutine_threadsafe, rule, self._loop)
        self._rulings.add(ruling)
        # A copy, so that the app cannot change what the sandbox remembers.
        answer: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(ruling.result()))
        return answer

    def close(self) -> None:
        self._on_loop(self._journal.end)

    def _on_loop(self, callback: Callable[..., None], *args: Any) -> None:
        with suppress(RuntimeError):  # the run is over
            self._loop.call_soon_threadsafe(callback, *args, context=self._context)
