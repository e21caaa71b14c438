"""The loopback OTLP/HTTP receiver, and its watch over each turn."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Container, Iterable
from contextlib import asynccontextmanager

from aiohttp import web

from sparring.domain.config.watchers import OtlpConfig
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolGate, TurnWatch, Watcher
from sparring.domain.transcript import Coverage, Observed
from sparring.events.otlp.conventions import Step, read_step
from sparring.events.otlp.trace import observe
from sparring.events.otlp.wire import Span, json_spans, protobuf_spans

EXPORT_MIB = 20
_READ_IN_A_THREAD_FROM = 200_000
_Decoder = Callable[[bytes, Container[str]], list[Span]]
_FORMATS: dict[str, tuple[_Decoder, bytes]] = {
    "application/x-protobuf": (protobuf_spans, b""),
    "application/json": (json_spans, b"{}"),
}


@asynccontextmanager
async def open_receiver(config: OtlpConfig) -> AsyncIterator[Watcher]:
    receiver = _Receiver(config)
    app = web.Application(client_max_size=EXPORT_MIB * 2**20)
    app.router.add_post("/v1/traces", receiver.take_traces)
    app.router.add_post("/v1/{signal:metrics|logs}", _discard)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", config.port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise SetupError(
                f"otlp.port: cannot listen on port {config.port}: {reason}; stop the collector or "
                "the other run that holds it, or choose another port here and in the app's "
                "OTEL_EXPORTER_OTLP_ENDPOINT"
            ) from None
        yield receiver
    finally:
        await runner.cleanup()


class _Receiver:
    def __init__(self, config: OtlpConfig) -> None:
        self.config = config
        self.watches: dict[str, _Watch] = {}
        self.exports = 0

    def watch(self, turn: int, gate: ToolGate | None) -> TurnWatch:
        watch = _Watch(self, turn)
        self.watches[watch.trace] = watch
        return watch

    async def take_traces(self, request: web.Request) -> web.Response:
        if request.content_type not in _FORMATS:
            raise web.HTTPUnsupportedMediaType(text=f"send {' or '.join(_FORMATS)}")
        body = await self._body(request)
        decode, _ = _FORMATS[request.content_type]
        try:
            if len(body) < _READ_IN_A_THREAD_FROM:
                steps = self._steps(decode, body)
            else:
                steps = await asyncio.to_thread(self._steps, decode, body)
        except ValueError as error:
            self._lost(self._named_in(body), "could not be read; check the app's exporter")
            raise web.HTTPBadRequest(text=f"not an OTLP export: {error!a}") from None
        self.exports += 1
        for trace, step in steps:
            if watch := self.watches.get(trace):
                watch.steps[step.id] = step  # so a batch that is sent again changes nothing
        return _accepted(request)

    async def _body(self, request: web.Request) -> bytes:
        """Expanded, and counted at that size. What is refused may have held any turn's spans."""
        try:
            return await request.read()
        except web.HTTPRequestEntityTooLarge:
            cure = "set OTEL_BSP_MAX_EXPORT_BATCH_SIZE=64 in the app"
            self._lost(self.watches.values(), f"was over the limit of {EXPORT_MIB} MiB; {cure}")
            raise
        except (web.RequestPayloadError, ConnectionError):
            self._lost(self.watches.values(), "broke off or did not unpack; check the exporter")
            raise web.HTTPBadRequest(text="the body broke off or did not unpack") from None

    def _steps(self, decode: _Decoder, body: bytes) -> list[tuple[str, Step]]:
        return [(span.trace, read_step(span)) for span in decode(body, self.watches)]

    def _named_in(self, body: bytes) -> list["_Watch"]:
        lower = body.lower()
        return [
            watch
            for trace, watch in self.watches.items()
            if trace.encode() in lower or bytes.fromhex(trace) in body
        ]

    @staticmethod
    def _lost(watches: Iterable["_Watch"], why: str) -> None:
        for watch in watches:
            watch.loss = f"a batch of spans {why}"


class _Watch:
    def __init__(self, receiver: _Receiver, turn: int) -> None:
        self._receiver, self._turn = receiver, turn
        self._deadline: float | None = None
        self._parent = os.urandom(8).hex()
        self.trace = os.urandom(16).hex()
        self.headers = {"traceparent": f"00-{self.trace}-{self._parent}-01"}
        self.steps: dict[str, Step] = {}
        self.loss = ""

    def replied(self) -> None:
        self._deadline = time.monotonic() + self._receiver.config.wait

    async def collect(self) -> Observed:
        # The wait is never cut short. A trace has no last span: a tool may end after the root,
        # or in another service, and nothing that came before it says that it is coming.
        assert self._deadline is not None
        await asyncio.sleep(self._deadline - time.monotonic())
        if not self.steps:
            return Observed(coverage=Coverage(gap=self.loss or self._why_silent()))
        seen = observe(self.steps, self._parent, self._turn)
        return Observed(seen.events, Coverage(gap=self.loss)) if self.loss else seen

    def close(self) -> None:
        self._receiver.watches.pop(self.trace, None)

    def _why_silent(self) -> str:
        config = self._receiver.config
        if self._receiver.exports:
            return (
                f"no spans of this turn came within {config.wait:g} s, though others did; have the "
                "app continue the request's traceparent, as OpenTelemetryMiddleware(app) in "
                "Python and HttpInstrumentation in Node do, or raise otlp.wait"
            )
        return (
            f"no spans came within {config.wait:g} s; start the app with "
            f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{config.port} "
            "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
        )


async def _discard(request: web.Request) -> web.Response:
    """The endpoint's variable sends metrics and logs here too; a refusal would fill its log."""
    await request.release()
    return _accepted(request)


def _accepted(request: web.Request) -> web.Response:
    _, empty = _FORMATS.get(request.content_type, (None, b""))
    return web.Response(body=empty, content_type=request.content_type)
