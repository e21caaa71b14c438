"""What the recorder costs: to import, to a request outside a run, and to a turn inside one."""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp

from sparring.domain.config.watchers import RecorderConfig
from sparring.events.recorder import open_recorder

TRACE = Path(__file__).parents[1] / "node" / "trace.cjs"
TURNS = 300

PYTHON_IMPORT = """
import time
start = time.perf_counter()
import sparring
sparring.record()
print((time.perf_counter() - start) * 1e3)
"""
NODE_IMPORT = """
const start = performance.now();
require(process.argv[1]).record();
console.log(performance.now() - start);
"""

# Each script prints the CPU microseconds of a request in its best batch, before and after record().
PYTHON_REQUEST = """
import asyncio, sys, time, sparring
from flask import Flask
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from werkzeug.test import EnvironBuilder

async def home(request): return PlainTextResponse("ok")
async def nothing(*args): pass
asgi, wsgi = Starlette(routes=[Route("/", home)]), Flask("bench")
wsgi.get("/")(lambda: "ok")
environ, headers = EnvironBuilder().get_environ(), [(b"x-header-%d" % n, b"1") for n in range(8)]

async def starlette():
    await asgi({"type": "http", "method": "GET", "path": "/", "headers": headers}, nothing, nothing)

async def flask():
    body = wsgi(dict(environ), lambda *args: None)
    list(body), body.close()

async def batch(request):
    start = time.process_time()
    for _ in range(500): await request()
    return (time.process_time() - start) / 500 * 1e6

for _ in range(2):
    print(min(asyncio.run(batch(globals()[sys.argv[1]])) for _ in range(20)))
    sparring.record()
"""
NODE_REQUEST = """
const { Duplex } = require("stream");
const server = require("http").createServer(async (request, response) => {
  await new Promise((done) => request.resume().on("end", done));
  response.end("ok");
});
const raw = "POST / HTTP/1.1\\r\\nHost: a\\r\\nContent-Length: 2\\r\\n\\r\\n{}";
let answered;
const socket = new Duplex({ read() {}, write(chunk, _, next) { next(); answered(); } });
server.emit("connection", socket);
async function batch() {
  const start = performance.now();
  await new Promise((done) => {
    let left = 2000;
    const ask = () => socket.push(raw);
    let asking = false;
    answered = () => {
      if (asking) return;
      asking = true;
      setImmediate(() => { asking = false; --left ? ask() : done(); });
    };
    ask();
  });
  return (performance.now() - start) / 2;
}
(async () => {
  for (const _ of [0, 1]) {
    const times = [];
    while (times.length < 20) times.push(await batch());
    console.log(Math.min(...times));
    require(process.argv[1]).record();
  }
  process.exit();
})();
"""

# Each server prints its port, then answers with three tool calls.
PYTHON_SERVER = """
import socket, sparring, uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

sparring.record()

@sparring.tool
async def find(order): return {"id": order}
async def chat(request): return JSONResponse([await find(n) for n in range(3)])

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(listener.getsockname()[1], flush=True)
config = uvicorn.Config(Starlette(routes=[Route("/", chat)]), log_level="error")
uvicorn.Server(config).run([listener])
"""
NODE_SERVER = """
const { record, tool } = require(process.argv[1]);
record();
const find = tool("find", async (order) => ({ id: order }));
const server = require("http").createServer(async (request, response) => {
  response.end(JSON.stringify([await find(0), await find(1), await find(2)]));
});
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
"""


def python(script: str, *args: str) -> list[str]:
    return [sys.executable, "-c", script, *args]


def node(script: str) -> list[str]:
    return ["node", "-e", script, str(TRACE)]


def figures(command: list[str]) -> list[float]:
    return [float(line) for line in subprocess.check_output(command, text=True).split()]


@contextmanager
def serving(command: list[str]) -> Iterator[str]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/"
        finally:
            server.terminate()


async def added_to_a_turn(url: str) -> float:
    """Milliseconds, from the ticket to the collected events, over a request with no ticket."""
    bare, watched = [], []
    async with open_recorder(RecorderConfig()) as recorder, aiohttp.ClientSession() as session:
        for _ in range(TURNS):
            start = time.perf_counter()
            await (await session.get(url)).read()
            middle = time.perf_counter()
            watch = recorder.watch(1, None)
            await (await session.get(url, headers=watch.headers)).read()
            watch.replied()
            assert len((await watch.collect()).events) == 3
            watch.close()
            bare.append(middle - start)
            watched.append(time.perf_counter() - middle)
    return (statistics.median(watched) - statistics.median(bare)) * 1e3


async def with_no_recorder() -> float:
    async with open_recorder(RecorderConfig()) as recorder:
        start = time.process_time()
        for _ in range(20_000):
            watch = recorder.watch(1, None)
            watch.replied()
            await watch.collect()
            watch.close()
        return (time.process_time() - start) / 20_000 * 1e6


def show(what: str, figure: float, unit: str, target: float | None = None) -> None:
    aim = (
        ""
        if target is None
        else f"target under {target:g}: {'ok' if figure < target else 'MISSED'}"
    )
    print(f"{what:<52}{figure:7.2f} {unit}  {aim}")


def main() -> None:
    os.environ["SPARRING_KEY"] = os.urandom(16).hex()
    imports, servers = {"Python": python(PYTHON_IMPORT)}, {"Starlette": python(PYTHON_SERVER)}
    requests = {name: python(PYTHON_REQUEST, name.lower()) for name in ("Starlette", "Flask")}
    if shutil.which("node"):
        imports["Node"] = node(NODE_IMPORT)
        requests["node:http"], servers["node:http"] = node(NODE_REQUEST), node(NODE_SERVER)
    for name, command in imports.items():
        show(f"import and record(), {name}", min(figures(command)[0] for _ in range(7)), "ms", 20)
    for name, command in requests.items():
        before, after = figures(command)
        show(f"added to a request outside a run, {name}", after - before, "us", 20)
    for name, command in servers.items():
        with serving(command) as url:
            added = asyncio.run(added_to_a_turn(url))
        show(f"added to a turn of three tool calls, {name}", added, "ms", 5)
    show(
        "Sparring's side of a turn that no recorder takes up", asyncio.run(with_no_recorder()), "us"
    )


if __name__ == "__main__":
    main()
