"""Reading one response into a protocol's draft, as it arrives."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Callable
from time import perf_counter
from typing import Any

import aiohttp

from sparring.apps.protocols.base import Protocol, Stream
from sparring.domain import limits
from sparring.domain.errors import AppError
from sparring.support.http import TooLargeError
from sparring.support.text import excerpt

WRONG_FORM = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
"""What a protocol's handler raises on JSON that is not of its protocol."""
_PADDING = BOM_UTF8 + b" \t\r\n"
_ENOUGH_TO_TELL = 3
_SECONDS_TO_HANG_UP = 1


class Reading:
    """One response. Afterwards it holds the clock's readings, and the body if not streamed."""

    def __init__(
        self, protocol: Protocol, search: Callable[[Any], None] | None, deadline: asyncio.Timeout
    ) -> None:
        self._protocol, self._search, self._deadline = protocol, search, deadline
        self._size = 0
        self.body = b""
        self.first_token: float | None = None
        self.ended = 0.0

    async def read(self, response: aiohttp.ClientResponse, start: bytes = b"") -> None:
        """`start` is what was already taken from the body."""
        chunks = [start or await self._next(response)]
        first_bytes = perf_counter()
        if self._protocol.streams and (stream := await self._stream(response, chunks)):
            await self._read_stream(response, b"".join(chunks).removeprefix(BOM_UTF8), stream)
            return
        while not response.content.at_eof():
            chunks.append(await self._next(response))
        self.body, self.ended = b"".join(chunks), perf_counter()
        self._take([self.body], lambda body: self._protocol.on_body(body, response))
        config = self._protocol.config
        if not (config.reply or config.protocol) and "Content-Length" not in response.headers:
            self.first_token = first_bytes
        if not self._protocol.draft.complete:
            raise self._not_of_protocol(self.body)

    async def _stream(self, response: aiohttp.ClientResponse, chunks: list[bytes]) -> Stream | None:
        """Tells a stream by its first bytes, as apps get content types wrong. Adds to `chunks`."""
        head = chunks[0].lstrip(_PADDING)
        while len(head) < _ENOUGH_TO_TELL and chunks[-1]:
            chunks.append(await self._next(response))
            head = (head + chunks[-1]).lstrip(_PADDING)
        return self._protocol.stream(head, response)

    async def _next(self, response: aiohttp.ClientResponse) -> bytes:
        chunk = await response.content.readany()
        self._size += len(chunk)
        if self._size > limits.REPLY_BYTES:
            raise TooLargeError
        return chunk

    async def _read_stream(
        self, response: aiohttp.ClientResponse, start: bytes, stream: Stream
    ) -> None:
        framer, handle = stream
        draft, chunk, heard, due = self._protocol.draft, start, 0, self._deadline.when()
        while chunk:
            events, was_closed = framer.feed(chunk), draft.closed
            heard += len(events)
            self._take(events, handle)
            if self.first_token is None and draft.spoke:
                self.first_token = perf_counter()
            if draft.closed != was_closed:
                self._wait_for_end(response, due)
            chunk = await self._next(response)
        self._take(framer.finish(), handle)
        self._protocol.on_end(framer.unfinished)
        self.ended = self.ended or perf_counter()
        if draft.complete:
            return
        if not heard:
            raise self._not_of_protocol(start)
        raise AppError(
            "the stream broke off: it ended without the closing event of "
            f"`protocol: {self._protocol.config.protocol}`"
        )

    def _wait_for_end(self, response: aiohttp.ClientResponse, due: float | None) -> None:
        """Read on briefly after the closing event: hanging up would abort the app's last work.

        If another message begins in that time, the turn's own deadline holds again.
        """
        closed = self._protocol.draft.closed
        self.ended = perf_counter() if closed else 0.0
        if not response.content.is_eof() and not self._deadline.expired():
            soon = asyncio.get_running_loop().time() + _SECONDS_TO_HANG_UP
            self._deadline.reschedule(soon if closed else due)

    def _take(self, events: list[bytes], handle: Callable[[bytes], Any]) -> None:
        search, data = self._search, b""
        try:
            for data in events:
                event = handle(data)
                if search and event is not None:
                    search(event)
        except UnicodeDecodeError:
            raise AppError(f"the stream is not valid UTF-8 text: {excerpt(data)}") from None
        except WRONG_FORM:
            raise self._not_of_protocol(data) from None

    def _not_of_protocol(self, data: bytes) -> AppError:
        name = self._protocol.config.protocol
        return AppError(
            f"the reply is not {f'a whole one of `protocol: {name}`' if name else 'readable'}: "
            f"{excerpt(data) or 'it is empty'}"
        )
