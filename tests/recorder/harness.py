"""Real app servers on loopback, and a client that plays turns against them."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from sparring.domain.errors import ModelError
from sparring.domain.ports import Ruling
from sparring.domain.transcript import Observed
from tests.apps.clock import until

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
KEY = "a key for the recorder's tests"


def uvicorn(app):
    return [sys.executable, "-m", "uvicorn", app, "--fd", "{fd}", "--lifespan", "off"]


def gunicorn(app, workers=1):
    options = ["--threads", "16", "--workers", str(workers), "--graceful-timeout", "0"]
    return [sys.executable, "-m", "gunicorn", app, "--bind", "fd://{fd}", *options]


def require_node():
    if not shutil.which("node") or not (HERE / "node/node_modules").is_dir():
        pytest.skip("needs Node, and `npm ci` in tests/recorder/node")


def node(script):
    require_node()
    return ["node", str(HERE / "node" / script), "{fd}"]


@contextmanager
def serving(command, home, key=KEY, cwd=HERE / "apps"):
    """The server inherits a listening socket, so requests simply wait until it is up."""
    env = {**os.environ, "HOME": str(home), "SPARRING_KEY": key, "PYTHONDONTWRITEBYTECODE": ""}
    with (
        socket.create_server(("127.0.0.1", 0), backlog=1024) as listener,
        (home / "server.log").open("w") as log,
    ):
        fd, url = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [part.replace("{fd}", str(fd)) for part in command]
        server = subprocess.Popen(command, cwd=cwd, env=env, pass_fds=[fd], stdout=log, stderr=log)
    try:
        yield url
    finally:
        server.terminate()
        server.wait()


class Gate:
    """Fabricates unless told otherwise, and keeps what it was asked and told."""

    def __init__(self, result=None, **rulings):
        self.result, self.rulings = result, rulings
        self.asked, self.learnt = [], []

    async def rule(self, tool, args):
        self.asked.append((tool, args))
        await asyncio.sleep(0)
        ruling = self.rulings.get(tool.name, Ruling("fabricated", self.result or {"made": args}))
        if isinstance(ruling, ModelError):
            raise ruling
        return ruling

    def ran(self, tool, args, result):
        self.learnt.append((tool.name, args, result))


class Played(NamedTuple):
    status: int
    results: Any
    observed: Observed

    @property
    def seen(self):
        return [(event.kind, event.name) for event in self.observed.events]


class Client:
    def __init__(self, session, recorder, url):
        self.session, self.recorder, self.url = session, recorder, url

    async def post(self, *steps, order="1042", headers=None, path="/"):
        body = {"steps": steps, "order": order}
        async with self.session.post(self.url + path, json=body, headers=headers) as response:
            text = await response.text()
        return response.status, json.loads(text) if response.status == 200 else text

    async def play(self, *steps, gate=None, turn=1, **request):
        watch = self.recorder.watch(turn, gate)
        try:
            status, results = await self.post(*steps, headers=watch.headers, **request)
            watch.replied()
            return Played(status, results, await watch.collect())
        finally:
            watch.close()

    async def held(self, watch, *steps, order):
        """A request that the recorder has taken up, and whose steps await `release`."""
        request = asyncio.create_task(self.post("hold", *steps, order=order, headers=watch.headers))
        await until(lambda: watch.journal)
        return request

    async def knock(self, headers):
        async with self.session.options(self.url + "/", headers=headers) as response:
            await response.read()

    async def state(self):
        return (await self.post("state"))[1][0]

    async def until_refused(self, order):
        async with asyncio.timeout(60):
            while order not in (await self.state())["refused"]:
                await asyncio.sleep(0.02)
