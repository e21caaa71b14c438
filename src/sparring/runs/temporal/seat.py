"""One worker, as a run sees it."""

import asyncio
from collections.abc import Callable

from sparring.domain.errors import SparringError
from sparring.domain.results import Trial
from sparring.runs.temporal import messages
from sparring.runs.temporal.link import SILENCE_SECONDS, Link
from sparring.runs.temporal.permits import Granter

_PREPARING_SECONDS = 90.0


class Seat:
    def __init__(self, name: str, link: Link, granter: Granter) -> None:
        self.name, self.link, self._granter = name, link, granter
        self.has_answered = False
        self.ready: messages.Ready | None = None
        self._in_play: dict[tuple[str, int], asyncio.Future[Trial | None]] = {}

    @property
    def load(self) -> int:
        return len(self._in_play)

    @property
    def has_room(self) -> bool:
        if self.ready is None or self.link.ended:
            return False
        return self.ready.slots is None or self.load < self.ready.slots

    def play(self, name: str, index: int) -> asyncio.Future[Trial | None]:
        """None if the trial is dropped."""
        played = self._in_play[name, index] = asyncio.Future()
        self.link.send(messages.Play(name, index))
        return played

    def drop_trials(self) -> None:
        for key in list(self._in_play):
            self._settle(key, None)

    async def listen(self, on_message: Callable[[], None]) -> messages.Refusal | None:
        """Until the worker refuses or is lost. Raises `SparringError` if it crashes."""
        try:
            async for message in self.link:
                if isinstance(message, messages.Refusal):
                    return message
                self._hear(message)
                on_message()
        finally:
            self._granter.close()
        return None

    def _hear(self, message: messages.Message) -> None:
        self.has_answered = True
        match message:
            case messages.Preparing():
                self.link.patience = _PREPARING_SECONDS
            case messages.Ready():
                self.ready, self._granter.pause = message, message.pause
                self.link.patience = SILENCE_SECONDS
            case messages.Played():
                self._settle((message.name, message.trial.index), message.trial)
            case messages.Crash():
                raise SparringError(f"worker {self.name}: {message.error}")
            case messages.Ask() | messages.Charge() | messages.CallEnded():
                self._granter.hear(message)

    def _settle(self, key: tuple[str, int], trial: Trial | None) -> None:
        if not (played := self._in_play.pop(key)).cancelled():
            played.set_result(trial)
