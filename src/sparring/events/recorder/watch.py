"""One ticket, from the request that carries it to the events that came back."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from sparring.domain.errors import AppError
from sparring.domain.ports import ToolGate
from sparring.domain.transcript import Observed
from sparring.events.recorder.coverage import Marked
from sparring.events.recorder.journal import Journal

_EARLIER_REQUEST_SECONDS = 3
_REPLY_SECONDS = 0.05


class Watch:
    """A `TurnWatch`. Until a recorder answers, it is only a header."""

    journal: Journal | None = None
    _replied_at: float | None = None

    def __init__(
        self,
        turn: int,
        gate: ToolGate | None,
        marked: Marked,
        headers: dict[str, str],
        silence: Observed,
        forget: Callable[[], object],
    ) -> None:
        self.headers, self._marked = headers, marked
        self.readers: set[asyncio.Task[None]] = set()
        self._turn, self._gate, self._silence, self._forget = turn, gate, silence, forget

    async def admit(self) -> Journal | None:
        """The journal for a request that shows this ticket, unless that is a replay.

        Sparring itself sends a ticket again after `retry_on` or an approval. Such a request
        differs from a replay in that the earlier one has ended and the reply waits for this one.
        """
        if self.journal is not None and self._replied_at is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_EARLIER_REQUEST_SECONDS):
                    await self.journal.idle.wait()
            await asyncio.sleep(_REPLY_SECONDS)
            if self._replied_at is None and not self.journal.idle.is_set():
                self.journal.void(
                    "a second request showed this turn's ticket and went unwatched; "
                    "do not forward the x-sparring-ticket header between recorded services"
                )
                return None
        if self._replied_at is not None:
            return None
        self.journal = self.journal or Journal(self._turn, self._gate, self._marked)
        self.journal.begin()
        return self.journal

    def replied(self) -> None:
        self._replied_at = time.monotonic()

    async def collect(self) -> Observed:
        if self.journal is not None:
            return await self.journal.collect(self._replied_at or time.monotonic())
        if self._gate is not None:
            raise AppError(
                f"no recorder took up turn {self._turn}, so its tools were not sandboxed; "
                + (self._silence.coverage.gap or "every worker of the app must call `record()`")
            )
        return self._silence

    def close(self) -> None:
        self._forget()
        for reader in self.readers:
            reader.cancel()
