"""Carry links' packets through Temporal, and notice when a peer or the server has gone.

Each process polls a task queue of its own. A packet is one short workflow on its receiver's queue,
so no history grows with the run, and a server that restarts has nothing to remember.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from msgspec import msgpack
from temporalio import activity, workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from sparring.domain.config.temporal import TemporalConfig
from sparring.domain.errors import SparringError
from sparring.project.config import LoadedConfig
from sparring.runs.temporal.connection import ANSWER_TIMEOUT, connect, ping
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.stream import Packet

TICK_SECONDS = 1.0
_MOST_SILENCE_A_TICK = 3.0
_RESEND_PAUSE = 0.2
_SHUTDOWN_SECONDS = 2.0
_ANSWERS: msgpack.Decoder[Packet | None] = msgpack.Decoder(Packet | None)

log = logging.getLogger("sparring.temporal")


@workflow.defn(name="SparringPacket")
class _Delivery:
    @workflow.run
    async def run(self, link: str, sender: str, packet: bytes) -> bytes:
        answer: bytes = await workflow.execute_local_activity(
            "receive", args=[link, sender, packet], start_to_close_timeout=ANSWER_TIMEOUT
        )
        return answer


class Post:
    """One process's links. Made by `open_post`."""

    def __init__(self, client: Client, config: TemporalConfig) -> None:
        self.client, self.config = client, config
        self.on_call: Callable[[Link, str], object] | None = None
        """Hears of a link that another process has opened, and of that process's name."""
        self.outage = 0.0
        """For how many seconds the server has not answered."""
        self.failure: asyncio.Future[SparringError] = asyncio.Future()
        """Why it can receive no more, should that come to pass."""
        self._links: dict[str, Link] = {}

    def call(self, peer: str) -> Link:
        return self._open(uuid4().hex, peer, beats=False)

    @activity.defn(name="receive")
    async def receive(self, link: str, sender: str, encoded: bytes) -> bytes:
        packet = msgpack.decode(encoded, type=Packet)
        is_first = packet.start == packet.heard == 0
        if is_first and link not in self._links and self.on_call:
            self.on_call(self._open(link, sender, beats=True), sender)
        known = self._links.get(link)
        return msgpack.encode(await known.answer(packet) if known and not known.ended else None)

    async def keep_watch(self) -> None:
        """Silence counts against a peer only while this process runs and the server answers."""
        while True:
            before = time.monotonic()
            await asyncio.sleep(TICK_SECONDS)
            is_up = await self._server_is_up()
            passed = min(time.monotonic() - before, TICK_SECONDS + ANSWER_TIMEOUT.total_seconds())
            self.outage = 0.0 if is_up else self.outage + passed
            for link in self._links.values():
                if is_up:
                    link.age(min(passed, _MOST_SILENCE_A_TICK))
                elif self.outage < self.config.outage_timeout:
                    link.excuse()
                else:
                    link.end("was out of reach")
            self._links = {name: link for name, link in self._links.items() if not link.ended}

    async def hang_up(self) -> None:
        await asyncio.gather(*(link.hang_up() for link in self._links.values()))

    async def _server_is_up(self) -> bool:
        try:
            await ping(self.client)
        except RPCError:
            if not self.outage:
                log.warning("The Temporal server is not answering; waiting for it.")
            return False
        if self.outage:
            log.warning("The Temporal server is back.")
        return True

    def _open(self, link: str, peer: str, *, beats: bool) -> Link:
        self._links[link] = Link(partial(self._deliver, link, peer), beats=beats)
        return self._links[link]

    async def _deliver(self, link: str, peer: str, packet: Packet) -> Packet | None:
        while True:
            try:
                async with asyncio.timeout(ANSWER_TIMEOUT.total_seconds() + 1):
                    answer = await self.client.execute_workflow(
                        _Delivery.run,
                        args=[link, self.client.identity, msgpack.encode(packet)],
                        id=f"sparring-{uuid4().hex}",
                        task_queue=peer,
                        execution_timeout=ANSWER_TIMEOUT,
                    )
                return _ANSWERS.decode(answer)
            except (RPCError, WorkflowFailureError, TimeoutError):
                await asyncio.sleep(_RESEND_PAUSE)


@asynccontextmanager
async def open_post(loaded: LoadedConfig, root: Path) -> AsyncIterator[Post]:
    """Raises `SetupError` if the server cannot be reached."""
    name = f"{socket.gethostname()[:60]}-{os.getpid()}-{os.urandom(3).hex()}"
    client = await connect(loaded, root, name)
    post = Post(client, loaded.config.temporal)
    worker = Worker(
        client,
        task_queue=name,
        workflows=[_Delivery],
        activities=[post.receive],
        workflow_runner=UnsandboxedWorkflowRunner(),
        no_remote_activities=True,
    )
    serving = asyncio.create_task(_serve(worker, post, loaded))
    watching = asyncio.create_task(post.keep_watch())
    try:
        yield post
    finally:
        watching.cancel()
        post.on_call = None
        await post.hang_up()
        serving.cancel()
        await asyncio.wait([serving], timeout=_SHUTDOWN_SECONDS)


async def _serve(worker: Worker, post: Post, loaded: LoadedConfig) -> None:
    try:
        await worker.run()
    except Exception as error:
        reason = loaded.secrets.hide(str(error.__cause__ or error))
        post.failure.set_result(SparringError(f"cannot poll the Temporal server: {reason}"))
