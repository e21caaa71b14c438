"""Messages between one run and one worker: in order, once each, and of any size."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

import msgspec

from sparring.domain.base import Value
from sparring.runs.temporal.messages import Goodbye, Message, Refusal

PACKET_BYTES = 500_000  # Temporal warns from 512 KiB, and refuses 2 MiB
SILENCE_SECONDS = 10.0
_HEARTBEAT_SECONDS = 2.0
_GOODBYE_SECONDS = 2.0
_TURNS_TO_RESPOND = 12
_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


class Packet(Value, frozen=True):
    """A stretch of one end's stream of JSON lines. Stretches may repeat and overlap."""

    start: int
    data: bytes
    heard: int
    """How much of the other end's stream has arrived."""


Deliver = Callable[[Packet], Awaitable[Packet | None]]
"""Get the other end's answer, however many tries it takes. None if it has hung up."""


class Link:
    """Each end has one packet under way at a time, so what is sent meanwhile shares the next."""

    def __init__(self, deliver: Deliver, *, beats: bool) -> None:
        self.ended: str | None = None
        """Why nothing more will be heard."""
        self.patience = SILENCE_SECONDS
        self._silence = 0.0
        self._deliver, self._heartbeat = deliver, _HEARTBEAT_SECONDS if beats else None
        self._unconfirmed, self._unread = bytearray(), bytearray()
        self._sent = self._offered = self._awaited = self._confirmed = self._heard = 0
        self._answering = 0
        self._stirred, self._progress = asyncio.Event(), asyncio.Event()
        self._inbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._sender = asyncio.create_task(self._keep_sending())

    def send(self, message: Message) -> None:
        line = msgspec.json.encode(message) + b"\n"
        self._unconfirmed += line
        self._sent += len(line)
        self._stirred.set()

    async def delivered(self) -> None:
        """Wait until the other end has all that was sent so far, or never will."""
        sent = self._awaited = self._sent
        self._stirred.set()
        while self._confirmed < sent and not self.ended:
            self._progress.clear()
            await self._progress.wait()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while (message := await self._inbox.get()) is not None:
            yield message

    async def answer(self, packet: Packet) -> Packet:
        """A prompt response, such as a worker's next trial, rides back with the receipt."""
        self._take(packet)
        self._answering += 1
        try:
            for _ in range(_TURNS_TO_RESPOND):
                await asyncio.sleep(0)
            return self._next_packet()
        finally:
            self._answering -= 1
            self._stirred.set()

    def age(self, seconds: float) -> None:
        """This long has passed with the server up."""
        self._silence += seconds
        if self._silence >= self.patience:
            self.end(f"was silent for {self.patience:g} s")

    def excuse(self) -> None:
        """The server is down, and once it is back the SDK may take 10 s to poll it again."""
        self._silence = -SILENCE_SECONDS

    async def hang_up(self) -> None:
        if self._heard:  # one that has never spoken is most likely not there
            self.send(Goodbye())
            with suppress(TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    await self.delivered()
        self.end("was left")

    def end(self, reason: str) -> None:
        if not self.ended:
            self.ended = reason
            self._inbox.put_nowait(None)
            self._progress.set()
            self._sender.cancel()

    def _next_packet(self) -> Packet:
        data = bytes(self._unconfirmed[:PACKET_BYTES])
        self._offered = max(self._offered, self._confirmed + len(data))
        return Packet(self._confirmed, data, self._heard)

    def _take(self, packet: Packet) -> None:
        self._silence = min(self._silence, 0)
        if packet.heard > self._confirmed:
            del self._unconfirmed[: packet.heard - self._confirmed]
            self._confirmed = packet.heard
            self._progress.set()
        new = packet.data[self._heard - packet.start :]
        self._heard += len(new)
        *line_ends, rest = new.split(b"\n")
        for line_end in line_ends:
            self._read(self._unread + line_end)
            self._unread.clear()
        self._unread += rest

    def _read(self, line: bytearray) -> None:
        try:
            message = _DECODER.decode(line)
        except msgspec.DecodeError as error:
            message = Refusal((f"unreadable message ({error}); install one version of Sparring",))
        if isinstance(message, Goodbye):
            self.end("stopped")
        else:
            self._inbox.put_nowait(message)

    @property
    def _has_news(self) -> bool:
        """What went in an answer needs no packet: if that is lost, the other end asks again."""
        is_due = self._sent > self._offered or self._awaited > self._confirmed
        return is_due and not self._answering

    async def _keep_sending(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._heartbeat):
                    while not self._has_news:
                        self._stirred.clear()
                        await self._stirred.wait()
            if (answer := await self._deliver(self._next_packet())) is None:
                self.end("stopped")
                return
            self._take(answer)
