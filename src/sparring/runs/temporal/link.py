"""Messages between one run and one worker: in order, once each, and of any size."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

import msgspec

from sparring.runs.temporal.messages import Goodbye, Message, Refusal
from sparring.runs.temporal.stream import Packet, Stream
from sparring.runs.temporal.waiting import Change

SILENCE_SECONDS = 10.0
_HEARTBEAT_SECONDS = 2.0
_GOODBYE_SECONDS = 5.0
_TURNS_TO_RESPOND = 20
_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)

Deliver = Callable[[Packet], Awaitable[Packet | None]]
"""Get the other end's answer, however many tries it takes. None if it has hung up."""


class Link:
    """Each end has one packet under way at a time, so what is sent meanwhile shares the next."""

    def __init__(self, deliver: Deliver, *, beats: bool) -> None:
        self.ended: str | None = None
        """Why nothing more will be heard."""
        self.patience = SILENCE_SECONDS
        self._silence = 0.0
        self._stream, self._change = Stream(), Change()
        self._receipt_wanted = self._answering = 0
        self._inbox: asyncio.Queue[Message | None] = asyncio.Queue()
        heartbeat = _HEARTBEAT_SECONDS if beats else None
        self._sender = asyncio.create_task(self._keep_sending(deliver, heartbeat))

    def send(self, message: Message) -> None:
        self._stream.write(msgspec.json.encode(message))
        self._change.announce()

    async def delivered(self) -> None:
        """Wait until the other end has all that was sent so far, or never will."""
        written = self._receipt_wanted = self._stream.written
        self._change.announce()
        await self._change.until(lambda: self.ended or self._stream.confirmed >= written)

    async def __aiter__(self) -> AsyncIterator[Message]:
        while (message := await self._inbox.get()) is not None:
            yield message

    async def answer(self, packet: Packet) -> Packet:
        """A prompt response, such as a worker's next trial, rides back and saves a workflow."""
        self._take(packet)
        self._answering += 1
        try:
            for _ in range(_TURNS_TO_RESPOND):
                await asyncio.sleep(0)
            return self._stream.packet()
        finally:
            self._answering -= 1
            self._change.announce()

    def age(self, seconds: float) -> None:
        """This long has passed with the server up."""
        self._silence += seconds
        if self._silence >= self.patience:
            self.end(f"was silent for {self.patience:g} s")

    def excuse(self) -> None:
        """The server is down, and once it is back the SDK may take 10 s to poll it again."""
        self._silence = -SILENCE_SECONDS

    async def hang_up(self) -> None:
        if self._stream.heard:  # one that has never spoken is most likely not there
            self.send(Goodbye())
            with suppress(TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    await self.delivered()
        self.end("was left")

    def end(self, reason: str) -> None:
        if not self.ended:
            self.ended = reason
            self._inbox.put_nowait(None)
            self._change.announce()
            self._sender.cancel()

    def _take(self, packet: Packet) -> None:
        self._silence = min(self._silence, 0)
        for message in map(_read, self._stream.take(packet)):
            if isinstance(message, Goodbye):
                self.end("stopped")
            else:
                self._inbox.put_nowait(message)
        self._change.announce()

    def _has_news(self) -> bool:
        """What went in an answer needs no packet: if that is lost, the other end asks again."""
        stream = self._stream
        is_due = stream.written > stream.offered or self._receipt_wanted > stream.confirmed
        return is_due and not self._answering

    async def _keep_sending(self, deliver: Deliver, heartbeat: float | None) -> None:
        while not self.ended:
            await self._change.until(self._has_news, seconds=heartbeat)
            if answer := await deliver(self._stream.packet()):
                self._take(answer)
            else:
                self.end("stopped")


def _read(line: bytearray) -> Message:
    try:
        return _DECODER.decode(line)
    except msgspec.DecodeError as error:
        return Refusal((f"unreadable message ({error}); install one version of Sparring",))
