"""Which request the running code belongs to, and what happens when that is unknown."""

from __future__ import annotations

import _thread
import time
from contextvars import ContextVar

from sparring.trace import inventory
from sparring.trace.background import in_background

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    class Link(Protocol):
        """A turn's way to Sparring. Only `ask` raises."""

        def send(self, message: dict[str, Any]) -> None: ...
        def ask(self, message: dict[str, Any]) -> dict[str, Any]: ...
        def send_late(self, message: dict[str, Any]) -> None: ...
        def close(self) -> None: ...


BACKGROUND_SECONDS = 2
"""How long a turn waits for the threads and tasks that it started. They may never end."""
QUARANTINE_SECONDS = 30
"""How long after a sandboxed turn a call from nowhere may still be that turn's queued work."""


class ToolRefusedError(RuntimeError):
    """Raised in place of a tool's result when the sandbox does not let the call through."""


class Scope:
    """An ordinary request. It is live until everything that holds it has let go."""

    def __init__(self) -> None:
        self._holds = [None]  # a list, because its append and pop are atomic

    @property
    def live(self) -> bool:
        return bool(self._holds)

    def hold(self, background: bool = False) -> bool:
        """Keep it live until `release`. False when that was not done."""
        if background or not self._holds:
            return False
        self._holds.append(None)
        return True

    def release(self, background: bool = False) -> None:
        self._holds.pop()


class Turn(Scope):
    """A request that Sparring sent."""

    ticket = ""

    def __init__(self, link: Link, isolated: bool, host_thread: int | None = None) -> None:
        self.link = link
        self.isolated = isolated
        self.host_thread = host_thread
        """The thread of a run in this very process, where the caller's own code goes on later."""
        self._lock = _thread.RLock()
        self._busy, self._background = 1, 0
        self._open = self._patient = True
        self._waiting = False
        self._lost: set[str] = set()
        _open_turns.add(self)

    @property
    def live(self) -> bool:
        return self._open

    @property
    def busy(self) -> bool:
        return self._busy > 0

    def hold(self, background: bool = False) -> bool:
        with self._lock:
            self._count(background, 1 if self._open else 0)
            return self._open

    def release(self, background: bool = False) -> None:
        with self._lock:
            self._count(background, -1)
            self._close_when_idle()

    def abandon(self) -> None:
        """Stop waiting for work that hangs."""
        with self._lock:
            if self._open:
                self._close()

    def lose(self, kind: str, name: str) -> None:
        """Tell Sparring that an event may have been this turn's."""
        with self._lock:
            if kind not in self._lost:
                self._lost.add(kind)
                send = self.link.send if self._open else self.link.send_late
                send({"op": "lost", "kind": kind, "name": name})

    def _count(self, background: bool, change: int) -> None:
        if background:
            self._background += change
        else:
            self._busy += change

    def _close_when_idle(self) -> None:
        if self._busy or not self._open:
            return
        if not (self._background and self._patient):
            self.link.send(inventory.closing_message())
            self._close()
        elif not self._waiting:
            self._waiting = True
            in_background(self._lose_patience)

    def _lose_patience(self) -> None:
        time.sleep(BACKGROUND_SECONDS)
        with self._lock:
            self._patient = False
            self._close_when_idle()

    def _close(self) -> None:
        global _quarantine
        if self.isolated:
            _quarantine = (time.monotonic() + QUARANTINE_SECONDS, self.host_thread)
        self._open = False
        _open_turns.discard(self)
        self.link.close()


current: ContextVar[Scope | None] = ContextVar("sparring", default=None)
_open_turns: set[Turn] = set()
_quarantine: tuple[float, int | None] = (0, None)


def hold_turn(kind: str, name: str) -> Turn | None:
    """The turn that an event belongs to, held for the caller to release.

    Code with no request, or with one that is over, may be working for any open turn (a queue's
    worker, say). Those turns then stop vouching for this kind of event, and if one is sandboxed
    a tool is refused.
    """
    scope = current.get()
    if isinstance(scope, Turn):
        if scope.hold():
            return scope
        suspects = [scope, *_open_turns.copy()]
    elif scope is not None and scope.live:
        return None
    else:
        suspects = list(_open_turns)
    for turn in suspects:
        turn.lose(kind, name)
    if kind == "tool" and (any(turn.isolated for turn in suspects) or _in_quarantine()):
        raise ToolRefusedError(
            f"{name} was not run: Sparring is sandboxing this app, and the call came from "
            "outside any request, or after its request had ended"
        )
    return None


def is_watching() -> bool:
    return bool(_open_turns) or isinstance(current.get(), Turn)


def _in_quarantine() -> bool:
    until, host_thread = _quarantine
    return time.monotonic() < until and _thread.get_ident() != host_thread


def run_in(scope: Scope | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = current.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        current.reset(token)


class Apart:
    """`with Apart():` runs Sparring's own calls of a user's code as no turn's work."""

    def __enter__(self) -> None:
        self._scope = Scope()
        self._token = current.set(current.get() or self._scope)

    def __exit__(self, *_: object) -> None:
        current.reset(self._token)
        self._scope.release()
