"""The socket that recorders call back, and the tickets that tell them where it is."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from urllib.parse import urlsplit

import msgspec

from sparring.domain.config.watchers import RecorderConfig
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolGate, ToolSpec
from sparring.domain.transcript import NOTHING_OBSERVED, Coverage, Observed
from sparring.events.recorder.coverage import Marked
from sparring.events.recorder.journal import Journal
from sparring.events.recorder.key import ensure_key
from sparring.events.recorder.messages import Ask, Message
from sparring.events.recorder.watch import Watch
from sparring.trace.link import LINE_BYTES
from sparring.trace.servers import HEADER
from sparring.trace.ticket import Ticket, greeting, is_signed, welcome, write_ticket

_LOOPBACK = "127.0.0.1"
_GREETING_BYTES = len(greeting(b"", "0" * 32, "open", "0" * 32))
_GREETING_SECONDS = 60
_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)
_NO_KEY = Coverage(
    gap="the recorder's key could not be saved in the home folder; "
    "set SPARRING_KEY to one secret for both Sparring and the app"
)


class Recorder:
    """A `Watcher`. Made by `open_recorder`."""

    def __init__(self, key: bytes | None, host: str, port: int) -> None:
        self._key, self._host, self._port = key or os.urandom(32), host, port
        self._silence = NOTHING_OBSERVED if key else Observed(coverage=_NO_KEY)
        self._run_id, self._serials = os.urandom(8).hex(), count()
        self._marked = Marked()
        self._watches: dict[str, Watch] = {}
        self._readers: set[asyncio.Task[None]] = set()

    def watch(self, turn: int, gate: ToolGate | None) -> Watch:
        return self._issue("watch" if gate is None else "isolate", turn, gate)

    async def probe(
        self, knock: Callable[[Mapping[str, str]], Awaitable[object]]
    ) -> list[ToolSpec] | None:
        """The tools that the app's recorder wraps, or None when no recorder answers."""
        for _ in range(2):  # the first knock may be what loads the module that calls `record`
            watch = self._issue("probe", 0, None)
            try:
                await knock(watch.headers)
                watch.replied()
                await watch.collect()
            finally:
                watch.close()
            if watch.journal is not None:
                return watch.journal.specs
        return None

    def _issue(self, mode: str, turn: int, gate: ToolGate | None) -> Watch:
        turn_id = f"{self._run_id}{next(self._serials):016x}"
        headers = {HEADER: write_ticket(self._key, Ticket(mode, turn_id, self._host, self._port))}
        forget = partial(self._watches.pop, turn_id, None)
        watch = Watch(turn, gate, self._marked, headers, self._silence, forget)
        self._watches[turn_id] = watch
        return watch

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._readers.add(task)
        task.add_done_callback(self._readers.discard)
        task.add_done_callback(lambda _: writer.close())

    async def hang_up(self) -> None:
        for task in self._readers:
            task.cancel()
        await asyncio.gather(*self._readers, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError):
            async with asyncio.timeout(_GREETING_SECONDS):
                line = await reader.readexactly(_GREETING_BYTES)
            body, _, signature = line.decode().rstrip().rpartition(" ")
            _, purpose, turn_id, nonce = body.split(" ")
            watch = self._watches.get(turn_id)
            if watch is None or not is_signed(self._key, body, signature):
                return
            if task := asyncio.current_task():
                watch.readers.add(task)
            if journal := await watch.admit() if purpose == "open" else watch.journal:
                writer.write(welcome(self._key, nonce))
                try:
                    await _read_messages(journal, reader, writer)
                finally:
                    if purpose == "open":
                        journal.end()


async def _read_messages(
    journal: Journal, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    while line := await reader.readline():
        try:
            message = _DECODER.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            journal.void(f"the recorder sent something unreadable ({error}); is it this version?")
            return
        if isinstance(message, Ask):
            writer.write(msgspec.json.encode(await journal.rule(message)) + b"\n")
        else:
            journal.note(message)


@asynccontextmanager
async def open_recorder(config: RecorderConfig) -> AsyncIterator[Recorder]:
    host, port = _address(config.url) if config.url else (_LOOPBACK, 0)
    listener = _listen(host, config.port or port, "port" if config.port else "url")
    recorder = Recorder(ensure_key(), host, port or listener.getsockname()[1])
    server = await asyncio.start_server(
        recorder.accept, sock=listener, limit=LINE_BYTES, backlog=socket.SOMAXCONN
    )
    try:
        yield recorder
    finally:
        server.close()
        await recorder.hang_up()


def _listen(host: str, port: int, key: str) -> socket.socket:
    """The socket behind the host that tickets name."""
    interface = host if host == "::1" or host.startswith("127.") else ""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((interface, port), family=family)
    except OSError as error:
        raise SetupError(
            f"recorder.{key}: cannot listen on port {port} ({os.strerror(error.errno or 0)}); "
            "choose another, or leave the port out to take any free one"
        ) from None


def _address(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        host = parts.hostname or " "
        if parts.scheme == "http" and host.isascii() and not set(host) & set(" ;"):
            # Node may look for localhost at ::1 alone.
            return _LOOPBACK if host == "localhost" else host, parts.port or 0
    raise SetupError(
        f"recorder.url: {url!r} will not do; write the host and port at which the app reaches "
        "this machine directly, as http://host.docker.internal:7357"
    )
