"""A loopback app, and a way to talk to it as a trial would."""

import asyncio
import json
import re
import socket
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from aiohttp import web

from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.http.validate import problems
from sparring.domain.config.app import AppConfig
from sparring.domain.ports import Reply, Visit
from sparring.domain.transcript import Message
from sparring.domain.usage import Meter
from sparring.project.config import load_config
from sparring.project.folder import Project
from sparring.support.http import new_session

ROOT = Path(__file__).parents[2]
SSE = "text/event-stream"


class Served:
    """Answers every request with `handler`, and keeps them."""

    def __init__(self, handler):
        self._handler = handler
        self.requests = []
        self.raw_bodies = []

    @property
    def bodies(self):
        return [json.loads(body) if body else None for body in self.raw_bodies]

    async def start(self):
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True, access_log=None),
            shutdown_timeout=0.01,
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def stop(self):
        await self._runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        self.raw_bodies.append(await request.read())
        answer = self._handler(request) if callable(self._handler) else self._handler
        if asyncio.iscoroutine(answer):
            answer = await answer
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.Response(text=answer) if isinstance(answer, str) else web.json_response(answer)


@contextmanager
def reserved_port():
    """A port to listen on. Linux gives it to nobody who asks for a free one meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        yield port


def sse(*events):
    lines = (e if isinstance(e, str) else json.dumps(e) for e in events)
    return "".join(f"data: {line}\n\n" for line in lines).encode()


def streaming(*pieces, content_type=SSE, then=None):
    """A handler that writes bytes, and waits for the seconds that a number gives."""

    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(request)
        for piece in pieces:
            if isinstance(piece, bytes):
                await response.write(piece)
            else:
                await asyncio.sleep(piece)
        if then == "cut":
            request.transport.close()
        while then == "ping":
            await response.write(b": ping\n\n")
            await asyncio.sleep(0.02)
        return response

    return handler


def in_turn(*handlers):
    """A handler that uses each of these once."""
    left = iter(handlers)

    def handler(request):
        answer = next(left)
        return answer(request) if callable(answer) else answer

    return handler


def config_of(app):
    return msgspec.convert(app, AppConfig)


def visit(**fields):
    return Visit(**{"thread": "thread-1", "meter": Meter(), **fields})


async def converse(endpoint, *says, **fields):
    replies, messages = [], []
    async with endpoint.connect(visit(**fields)) as line:
        for turn, text in enumerate(says or ["hello"], 1):
            messages.append(Message("user", text))
            replies.append(await line.send(messages, turn, {}))
            if not isinstance(replies[-1], Reply):
                break
            messages.append(Message("app", replies[-1].text))
    return replies


async def talk(app, *says, root=ROOT, **fields):
    """Every reply of one conversation."""
    config = config_of(app)
    assert problems(config, root) == []
    async with new_session() as http:
        return await converse(HttpEndpoint(config, root, http), *says, **fields)


def calls_in(reply):
    return [(event.name, event.args, event.result) for event in reply.observed.events]


def recipes():
    """The YAML under each heading of the recipes page."""
    page = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^## ([^\n]+)\n(?:(?!^## ).)*?^```yaml\n(.*?)^```", page, re.M | re.S))


def recipe(heading, origin):
    """That recipe's `app`, pointed at a loopback server."""
    text = re.sub(r"https?://[\w.:-]+", origin, recipes()[heading])
    with TemporaryDirectory() as folder:
        Path(folder, "sparring.yaml").write_text(text, encoding="utf-8")
        names = set(re.findall(r"\$\{(\w+)\}", text))
        Path(folder, ".env").write_text("".join(f"{name}=value-of-{name}\n" for name in names))
        return msgspec.to_builtins(load_config(Project(Path(folder))).config.app)
