"""Messages between one run and one worker: in order, once each, and of any size."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from itertools import count

import msgspec

from sparring.runs.temporal.messages import Goodbye, Message, Refusal

PACKET_BYTES = 500_000  # Temporal warns from 512 KiB, and refuses 2 MiB
SILENCE_SECONDS = 10.0
_HEARTBEAT_SECONDS = 2.0
_GOODBYE_SECONDS = 2.0
_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)

Deliver = Callable[[int, bytes], Awaitable[bool]]
"""Hand a numbered packet over, however often it takes. False if the other end has hung up."""


class Link:
    """One packet is under way at a time, so whatever is sent meanwhile shares the next."""

    def __init__(self, deliver: Deliver, *, beats: bool) -> None:
        self.ended: str | None = None
        """Why nothing more will be heard."""
        self.patience = SILENCE_SECONDS
        self._silence = 0.0
        self._deliver, self._heartbeat = deliver, _HEARTBEAT_SECONDS if beats else None
        self._unsent, self._unread = bytearray(), bytearray()
        self._sent = self._confirmed = self._packets_heard = 0
        self._has_unsent, self._progress = asyncio.Event(), asyncio.Event()
        self._inbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._sender = asyncio.create_task(self._keep_sending())

    def send(self, message: Message) -> None:
        line = msgspec.json.encode(message) + b"\n"
        self._unsent += line
        self._sent += len(line)
        self._has_unsent.set()

    async def delivered(self) -> None:
        """Wait until the other end has all that was sent so far, or never will."""
        sent = self._sent
        while self._confirmed < sent and not self.ended:
            self._progress.clear()
            await self._progress.wait()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while (message := await self._inbox.get()) is not None:
            yield message

    def hear(self, number: int, packet: bytes) -> None:
        if not self._unsent:  # a peer that talks but takes nothing is as good as dead
            self._silence = min(self._silence, 0)
        if number != self._packets_heard:  # its receipt was lost, so it came again
            return
        self._packets_heard += 1
        *line_ends, rest = packet.split(b"\n")
        for line_end in line_ends:
            self._unread += line_end
            self._read(self._unread)
            self._unread = bytearray()
        self._unread += rest

    def age(self, seconds: float) -> None:
        """This long has passed with the server up."""
        self._silence += seconds
        if self._silence >= self.patience:
            self.end(f"was silent for {self.patience:g} s")

    def excuse(self) -> None:
        """The server is down, and once it is back the SDK may take 10 s to poll it again."""
        self._silence = -SILENCE_SECONDS

    async def hang_up(self) -> None:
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

    def _read(self, line: bytearray) -> None:
        try:
            message = _DECODER.decode(line)
        except msgspec.DecodeError as error:
            message = Refusal((f"unreadable message ({error}); install one version of Sparring",))
        if isinstance(message, Goodbye):
            self.end("stopped")
        else:
            self._inbox.put_nowait(message)

    async def _keep_sending(self) -> None:
        for number in count():
            if not self._unsent:
                self._has_unsent.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._heartbeat):
                        await self._has_unsent.wait()
            packet = bytes(self._unsent[:PACKET_BYTES])
            if not await self._deliver(number, packet):
                self.end("hung up")
                return
            del self._unsent[: len(packet)]
            self._confirmed += len(packet)
            self._silence = min(self._silence, 0)
            self._progress.set()
