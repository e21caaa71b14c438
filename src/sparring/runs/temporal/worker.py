"""A worker: join each run that invites it, and play the trials that it is given."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AsyncExitStack, nullcontext
from typing import Any

from sparring.apps.http.rate import RateLimiter, seconds_between
from sparring.conversation.play import play_trial
from sparring.conversation.setup import Setup
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.simulation import Simulation
from sparring.domain.wording import count, printable
from sparring.project.config import LoadedConfig
from sparring.project.folder import Project
from sparring.runs.plan import Plan
from sparring.runs.stage import open_stage, stage_notes
from sparring.runs.temporal import messages
from sparring.runs.temporal.admission import Admission
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.lobby import stay_listed, until_listed
from sparring.runs.temporal.permits import Asker, RemoteBudget
from sparring.runs.temporal.post import Post, open_post
from sparring.support.functions import describe
from sparring.support.secrets import Secrets

log = logging.getLogger("sparring.temporal")


class Shared:
    """What all the runs on one worker share."""

    def __init__(self, admission: Admission, concurrency: int | None, secrets: Secrets) -> None:
        self.admission, self.concurrency, self.secrets = admission, concurrency, secrets
        self.slots = asyncio.Semaphore(concurrency) if concurrency else nullcontext()
        self.fixed_ports = asyncio.Lock()


async def work(
    project: Project, loaded: LoadedConfig, settings: tuple[str, ...], concurrency: int | None
) -> None:
    """Until it is cancelled. Raises `SetupError` if the server cannot be reached at the start."""
    shared = Shared(Admission(project, settings), concurrency, loaded.secrets)
    async with open_post(loaded, project.root) as post, asyncio.TaskGroup() as tasks:
        post.on_call = lambda link, run: tasks.create_task(_Shift(link, run, shared).work())
        listing = tasks.create_task(stay_listed(post.client, post.config.task_queue))
        announcing = tasks.create_task(_say_when_ready(post, loaded.secrets))
        try:
            failure = await asyncio.shield(post.failure)
        finally:
            post.on_call = None
        listing.cancel()
        announcing.cancel()
    raise failure


async def _say_when_ready(post: Post, secrets: Secrets) -> None:
    """Ready means that a run which starts now finds it."""
    await until_listed(post.client, post.config.task_queue)
    where = secrets.hide(f"{post.config.address}, namespace {post.config.namespace}")
    log.info("Worker %s is ready on %s.", post.client.identity, where)


class _Shift:
    """One worker's part in one run."""

    def __init__(self, link: Link, run: str, shared: Shared) -> None:
        self._link, self._run, self._shared = link, run, shared
        self._secrets, self._asker = shared.secrets, Asker(link)
        self._orders: asyncio.Queue[messages.Play] = asyncio.Queue()
        self._played = 0

    async def work(self) -> None:
        playing: asyncio.Task[None] | None = None
        try:
            async for message in self._link:
                match message:
                    case messages.Invitation() if playing is None:
                        playing = asyncio.create_task(self._reporting(self._join(message)))
                    case messages.Play():
                        self._orders.put_nowait(message)
                    case messages.Grant():
                        self._asker.hear(message)
                    case messages.Refusal():
                        self._refuse(message.problems)
        finally:
            if playing:
                playing.cancel()
                await asyncio.wait([playing])
        played = count(self._played, "trial")
        self._say(f"The run from {self._run} {self._link.ended}; played {played}.")

    async def _join(self, invitation: messages.Invitation) -> None:
        # Said first, since importing a model's libraries can hold up the event loop.
        self._link.send(messages.Preparing())
        await self._link.delivered()
        async with AsyncExitStack() as stack:
            try:
                plan = self._shared.admission.plan(invitation)
                setup = await self._open_stage(plan, stack)
            except SparringError as error:
                self._refuse(error.problems if isinstance(error, SetupError) else (str(error),))
                return
            pause = self._pace(plan, setup)
            notes = stage_notes(plan, setup) + setup.pool.price_notes()
            notes = [self._secrets.hide(note) for note in notes]
            self._link.send(messages.Ready(self._shared.concurrency, pause, notes))
            self._say(f"Joined the run from {self._run}: {invitation.label}.")
            simulations = {entry.name: entry.simulation for entry in plan.entries}
            async with asyncio.TaskGroup() as trials:
                while True:
                    order = await self._orders.get()
                    trials.create_task(self._reporting(self._play(simulations, order, setup)))

    async def _open_stage(self, plan: Plan, stack: AsyncExitStack) -> Setup:
        config, cap = plan.loaded.config, plan.options.max_cost
        self._secrets = plan.loaded.secrets
        if config.otlp or config.recorder.url or config.recorder.port:  # one run holds the port
            await stack.enter_async_context(self._shared.fixed_ports)
        budget = None if cap is None else RemoteBudget(cap, self._link, self._asker, self._secrets)
        return await stack.enter_async_context(open_stage(plan, budget))

    def _pace(self, plan: Plan, setup: Setup) -> float:
        app = plan.loaded.config.app
        if not (app and app.rate):
            return 0.0
        space_out = RateLimiter(app.rate)

        async def before_request() -> None:
            await self._asker.ask("request")
            await space_out()

        setup.target.pace(before_request)
        return seconds_between(app.rate)

    async def _play(
        self, simulations: dict[str, Simulation], order: messages.Play, setup: Setup
    ) -> None:
        async with self._shared.slots:
            trial = await play_trial(simulations[order.name], order.index, setup)
        self._link.send(messages.Played(order.name, trial))
        self._played += 1

    async def _reporting(self, work: Coroutine[Any, Any, None]) -> None:
        """A failure ends the run that met it, and never the worker."""
        try:
            await work
        except Exception as error:
            is_ours = isinstance(error, SparringError)
            text = str(error) if is_ours else f"Sparring itself failed: {describe(error)}"
            self._link.send(messages.Crash(self._secrets.hide(text)))
            self._say(f"error: {text}")

    def _refuse(self, problems: tuple[str, ...]) -> None:
        self._link.send(messages.Refusal(tuple(map(self._secrets.hide, problems))))
        for problem in problems:
            self._say(f"Refused the run from {self._run}: {problem}")

    def _say(self, text: str) -> None:
        log.info("%s", printable(self._secrets.hide(text)))
