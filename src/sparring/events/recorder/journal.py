"""One turn as its recorder tells it, whether over a socket or from this very process."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace

from sparring.domain.errors import AppError, SparringError
from sparring.domain.ports import Ruling, ToolGate, ToolSpec
from sparring.domain.transcript import Coverage, Event, EventKind, Observed
from sparring.events.recorder.coverage import Marked, coverage_of, lost_gap
from sparring.events.recorder.messages import Ask, Call, Close, End, Lost, Mark, Message, Specs

LATE_SECONDS = 5
"""How long after the reply the app's work for a turn may go on."""


class Journal:
    def __init__(self, turn: int, gate: ToolGate | None, marked: Marked) -> None:
        self.turn, self.gate, self._marked = turn, gate, marked
        self.specs: list[ToolSpec] | None = None
        self.idle = asyncio.Event()
        self._events: list[Event] = []
        self._running: dict[int, tuple[int, ToolSpec | None]] = {}
        self._lost: dict[EventKind, str] = {}
        self._close: Close | None = None
        self._gap = ""
        self._rulings = 0
        self._last_ruling = 0.0

    def begin(self) -> None:
        """A request of the turn has reached the recorder. There are more after a retry."""
        self._close = None
        self.idle.clear()

    def end(self) -> None:
        if self._close is None:
            self.void("the recorder broke off before the turn ended; did the app stop?")
        self.idle.set()

    def void(self, gap: str) -> None:
        self._gap = self._gap or gap

    def note(self, message: Message) -> None:
        match message:
            case Mark(kind, name, args):
                self._events.append(Event(self.turn, kind, name, args))
            case Call(call_id, name, args):
                self._running[call_id] = (len(self._events), None)
                self._events.append(Event(self.turn, "tool", name, args))
            case End() if message.id in self._running:
                self._finish(message)
            case Lost(kind, name):
                self._lost.setdefault(kind, name)
            case Specs(tools):
                self.specs = tools
            case Close():
                self._close = message
                self._marked.learn(message)

    async def rule(self, ask: Ask) -> Ruling:
        at = len(self._events)
        self._events.append(Event(self.turn, "tool", ask.tool.name, ask.args))
        ruling = await self._ask_gate(ask)
        self._events[at] = replace(
            self._events[at],
            result=ruling.result,
            fabricated=ruling.source == "fabricated",
            source=ruling.source,
            error=ruling.error,
        )
        if ruling.source == "real":
            self._running[ask.id] = (at, ask.tool)
        return ruling

    async def collect(self, replied_at: float) -> Observed:
        while not self.idle.is_set() and (left := self._seconds_left(replied_at)) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self.idle.wait()
        if self.gate is not None and "tool" in self._lost:
            raise AppError(f"the sandbox refused a call: {lost_gap('tool', self._lost['tool'])}")
        return self.observed()

    def observed(self) -> Observed:
        if self._close is None or self._gap:
            gap = self._gap or f"the app was still at work {LATE_SECONDS} s after its reply"
            return Observed(tuple(self._events), Coverage(gap=gap))
        return Observed(tuple(self._events), coverage_of(self._close, self._marked, self._lost))

    def _seconds_left(self, replied_at: float) -> float:
        """The time that the sandbox takes to fabricate is not the app's."""
        if self._rulings:
            return LATE_SECONDS
        return max(replied_at, self._last_ruling) + LATE_SECONDS - time.monotonic()

    async def _ask_gate(self, ask: Ask) -> Ruling:
        if self.gate is None:
            return Ruling("refused", error="Sparring is only asking for the list of tools")
        self._rulings += 1
        try:
            return await self.gate.rule(ask.tool, ask.args)
        except SparringError:  # the gate keeps it for the trial; the app is not told the details
            return Ruling("refused", error="the sandbox could not make a result")
        finally:
            self._rulings -= 1
            self._last_ruling = time.monotonic()

    def _finish(self, end: End) -> None:
        at, tool = self._running.pop(end.id)
        event = self._events[at] = replace(self._events[at], result=end.result, error=end.error)
        if self.gate is not None and tool is not None and end.error is None:
            self.gate.ran(tool, event.args, end.result)
