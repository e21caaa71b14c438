"""An app and a model server that misbehave on a seeded share of requests, byte by byte."""

import asyncio
import json
import random
import socket
import struct
import threading
from collections import Counter
from contextlib import suppress

from tests.support.loopback import Heard, judges

REPLY = "Thread {thread}. We can repair it. Or else you get a refund."
_JUDGE = judges({"refund": "you get a refund", "voucher": "a voucher"})
_JSON, _STREAM = "application/json", "text/event-stream"
_PAGE = b"<!doctype html><title>Sign in</title>A voucher awaits."


def _head(status, kind, *lines):
    return "\r\n".join([f"HTTP/1.1 {status} X", f"Content-Type: {kind}", *lines, "", ""]).encode()


def _whole(status, kind, body, *lines):
    return _head(status, kind, f"Content-Length: {len(body)}", *lines) + body


def _completion(finish_reason="stop", **message):
    choice = {"message": message, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


def _events(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


def _app_reply(path, text):
    pieces = text.partition("Or else")
    if path == "/openai":
        deltas = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
        return _STREAM, _events(*deltas, {"choices": [{"delta": {}, "finish_reason": "stop"}]})
    if path == "/vercel":
        deltas = [{"type": "text-delta", "id": "a", "delta": piece} for piece in pieces]
        return _STREAM, _events({"type": "start"}, *deltas, {"type": "finish"})
    return _JSON, json.dumps({"reply": text}).encode()


def _model_answer(heard):
    if heard.body["model"] == "user":
        return {"message": "And what else?", "done": heard.prompt.count("\nApp: ") > 1}
    return _JUDGE(heard)


class Exchange:
    """One request's right answer. Each method is a way of not giving it."""

    def __init__(self, writer, kind, body, chance, elsewhere):
        self._writer, self._kind, self._body = writer, kind, body
        self._chance, self._elsewhere = chance, elsewhere
        self._part = body[: chance.randrange(len(body) - 2)]

    def _last(self, data):
        self._writer.write(data)
        self._writer.close()

    async def reset(self):
        at_once = struct.pack("ii", 1, 0)
        self._writer.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, at_once
        )
        self._writer.transport.abort()

    async def hang_up(self):
        self._last(b"")

    async def stall(self):
        """Says nothing, and reads on until the client leaves."""

    async def stall_midway(self):
        self._writer.write(_head(200, self._kind, "Connection: close") + self._part)

    async def drip(self):
        data = _whole(200, self._kind, self._body)
        for at in range(0, len(data), 37):
            self._writer.write(data[at : at + 37])
            await self._writer.drain()
            await asyncio.sleep(0.005)

    async def endless_drip(self):
        self._writer.write(_head(200, self._kind, "Connection: close"))
        while True:
            self._writer.write(b"\n")
            await self._writer.drain()
            await asyncio.sleep(0.2)

    async def cut_short_of_its_length(self):
        self._last(_head(200, self._kind, f"Content-Length: {len(self._body)}") + self._part)

    async def cut_between_chunks(self):
        chunk = b"%x\r\n %b\r\n" % (len(self._part) + 1, self._part)
        self._last(_head(200, self._kind, "Transfer-Encoding: chunked") + chunk)

    async def cut_cleanly(self):
        """Valid HTTP, so only the content shows it."""
        part = self._part[: self._part.rfind(b"\n\n") + 2] if b"\n\n" in self._part else self._part
        self._writer.write(_whole(200, self._kind, part))

    async def rate_limit(self):
        wait = self._chance.choice([(), ("retry-after-ms: 1",), ("Retry-After: 0",)])
        self._writer.write(_whole(429, _JSON, b'{"error": {"code": "slow_down"}}', *wait))

    async def server_error(self):
        self._writer.write(_whole(self._chance.choice([500, 502, 503]), self._kind, self._body))

    async def redirect(self):
        status = self._chance.choice([301, 302, 303, 307, 308])
        self._writer.write(_whole(status, self._kind, self._body, f"Location: {self._elsewhere}"))

    async def mislabel(self):
        kind = self._chance.choice(["text/html", "text/plain", "image/png", _JSON, _STREAM])
        self._writer.write(_whole(200, kind, self._body))

    async def web_page(self):
        self._writer.write(_whole(200, "text/html", _PAGE))

    async def garbage(self):
        junk = [self._chance.randbytes(99), b"null", b"{}", b"[]", b'{"choices": []}', b""]
        self._writer.write(_whole(200, self._kind, self._chance.choice(junk)))

    async def not_http(self):
        self._last(self._chance.randbytes(99))

    async def false_gzip(self):
        self._writer.write(_whole(200, self._kind, self._body, "Content-Encoding: gzip"))

    async def error_inside_200(self):
        error = {"type": "error", "errorText": "overloaded", "error": {"message": "overloaded"}}
        first = self._body.partition(b"\n\n")[0] + b"\n\n"
        streamed = first + _events(error) + self._body[len(first) :]
        body = streamed if self._kind == _STREAM else json.dumps(error).encode()
        self._writer.write(_whole(200, self._kind, body))


class ModelExchange(Exchange):
    async def refusal(self):
        self._writer.write(_whole(200, _JSON, _completion(content=None, refusal="I cannot.")))

    async def unfinished(self):
        reason = self._chance.choice(["length", "content_filter"])
        self._writer.write(_whole(200, _JSON, _completion(reason, content='{"message": "And')))

    async def unreadable(self):
        text = self._chance.choice(["GRID: C", "answer: yes", "[]", "{}", '{"q1": "yes"}', ""])
        self._writer.write(_whole(200, _JSON, _completion(content=text)))


def faults_of(exchange):
    return [name for name in dir(exchange) if not name.startswith("_")]


class Unruly:
    """Set `share` to the share of requests that meet a fault."""

    def __init__(self, exchange, seed, elsewhere):
        self.share = 0.0
        self.requests = 0
        self.faults = Counter()
        self.turns = Counter()
        """How often each (thread, turn) was heard."""
        self._exchange, self._chance, self._elsewhere = exchange, random.Random(seed), elsewhere
        self._names = faults_of(exchange)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        # Bound but not listening: the port stays ours while connections are refused.
        self._claim = socket.socket()
        self._claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._claim.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._claim.getsockname()[1]}"

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._claim.close()

    async def _listen(self):
        address = self._claim.getsockname()
        self._server = await asyncio.start_server(
            self._serve, *address, reuse_port=True, backlog=4096
        )

    async def _stop(self):
        self._server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _refuse_connections(self):
        self.faults["refuse"] += 1
        self._server.close()
        await asyncio.sleep(0.03)
        await self._listen()

    async def _serve(self, reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while not writer.is_closing():
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                length = int(head.partition("content-length:")[2].split()[0])
                await self._answer(head, json.loads(await reader.readexactly(length)), writer)
        writer.close()

    async def _answer(self, head, sent, writer):
        self.requests += 1
        kind, body = self._right_answer(head, Heard(sent, None))
        if self._chance.random() >= self.share:
            writer.write(_whole(200, kind, body))
            return
        name = self._chance.choice(self._names)
        self.faults[name] += 1
        if self.faults.total() % 250 == 0 and self._server.is_serving():
            await self._refuse_connections()
        await getattr(self._exchange(writer, kind, body, self._chance, self._elsewhere), name)()

    def _right_answer(self, head, heard):
        if self._exchange is ModelExchange:
            return _JSON, _completion(content=json.dumps(_model_answer(heard)))
        thread = head.partition("x-thread:")[2].split()[0]
        self.turns[thread, len(heard.body["messages"])] += 1
        return _app_reply(head.split()[1], REPLY.format(thread=thread))
