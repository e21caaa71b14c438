"""The workers of one run: find them, share trials among them, and give up when none is left."""

import asyncio
import logging
import time
from collections import defaultdict, deque

from sparring.domain.errors import SetupError, SparringError
from sparring.domain.results import Trial
from sparring.domain.wording import count, printable
from sparring.llm.budget import Budget
from sparring.runs.temporal.lobby import listed
from sparring.runs.temporal.messages import Invitation
from sparring.runs.temporal.permits import Granter
from sparring.runs.temporal.post import TICK_SECONDS, Post
from sparring.runs.temporal.seat import Seat

_GATHERING_SECONDS = 2.0
_STARTING_PAUSE = 0.02
_SLOW_START_SECONDS = 10.0
_RESUME = "Finished trials are kept: go on with `sparring run --resume last`"

log = logging.getLogger("sparring.temporal")


class Crew:
    def __init__(self, post: Post, invitation: Invitation, budget: Budget) -> None:
        self._post, self._invitation, self._budget = post, invitation, budget
        self._seats: dict[str, Seat] = {}
        self._refusals: dict[str, tuple[str, ...]] = {}
        self._notes: list[str] = []
        self._waiting: deque[tuple[str, int, asyncio.Future[Trial | None]]] = deque()
        self._turn_to_send = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._unsettled: set[asyncio.Future[Trial | None]] = set()
        self._failure: BaseException | None = None
        self._has_started = False

    @property
    def notes(self) -> list[str]:
        refused = [
            f"Worker {name} refused the run: {problems[0]}"
            for name, problems in self._refusals.items()
        ]
        return [*self._notes, *refused]

    async def gather(self) -> None:
        """Wait for a first worker, and briefly for the others, so that they share the work."""
        self._depend_on(asyncio.create_task(self._scout()))
        started, is_slow = time.monotonic(), False
        while not any(seat.ready for seat in self._seats.values()):
            if not is_slow and (is_slow := time.monotonic() - started > _SLOW_START_SECONDS):
                log.warning("Waiting for a worker to get ready.")
            await self._pause()
        deadline = time.monotonic() + _GATHERING_SECONDS
        while time.monotonic() < deadline and not all(s.ready for s in self._seats.values()):
            await self._pause()
        self._notes = next((s.ready.notes for s in self._seats.values() if s.ready), [])
        self._has_started = True

    async def play(self, name: str, index: int) -> Trial | None:
        """None if its worker is lost. Raises `SparringError` if the run cannot go on."""
        if self._failure:
            raise self._failure
        played: asyncio.Future[Trial | None] = asyncio.Future()
        self._unsettled.add(played)
        self._waiting.append((name, index, played))
        self._hand_out()
        try:
            return await played
        finally:
            self._unsettled.discard(played)

    def disband(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _depend_on(self, task: asyncio.Task[None]) -> None:
        """If the task fails, so does the run."""
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure:
            self._failure = error
            for played in self._unsettled:
                if not played.done():
                    played.set_exception(error)

    async def _pause(self) -> None:
        await asyncio.sleep(_STARTING_PAUSE)
        if self._failure:
            raise self._failure

    def _hand_out(self) -> None:
        while self._waiting and (free := [s for s in self._seats.values() if s.has_room]):
            name, index, played = self._waiting.popleft()
            if not played.done():
                min(free, key=lambda seat: seat.load).play(name, index, played)

    async def _scout(self) -> None:
        config, staffed = self._post.config, time.monotonic()
        while True:
            names = await listed(self._post.client, config.task_queue)
            for name in names - self._seats.keys() - self._refusals.keys():
                self._invite(name)
            if self._post.failure.done():
                raise self._post.failure.result()
            if self._post.outage >= config.outage_timeout:
                raise SparringError(
                    f"the Temporal server has not answered for {config.outage_timeout:g} s. "
                    f"{_RESUME}"
                )
            patience = config.outage_timeout if self._has_started else config.start_timeout
            if self._post.outage or any(seat.has_answered for seat in self._seats.values()):
                staffed = time.monotonic()
            elif time.monotonic() - staffed >= patience:
                raise self._nobody(patience)
            if self._refusals and not (self._seats or self._has_started):
                raise self._nobody(patience)
            await asyncio.sleep(TICK_SECONDS)

    def _invite(self, name: str) -> None:
        link = self._post.call(name)
        link.send(self._invitation)
        seat = self._seats[name] = Seat(name, link, Granter(link, self._budget, self._turn_to_send))
        self._depend_on(asyncio.create_task(self._listen(seat)))

    async def _listen(self, seat: Seat) -> None:
        await seat.listen(self._hand_out)
        del self._seats[seat.name]
        if seat.refusal:
            self._refusals[seat.name] = seat.refusal
        elif seat.ready:
            lost = f"Worker {seat.name} {seat.link.ended}, with {count(seat.load, 'trial')} in play"
            alone = not any(other.has_answered for other in self._seats.values())
            log.warning("%s%s.", printable(lost), "; waiting for another" if alone else "")
            seat.drop_trials()

    def _nobody(self, waited: float) -> SparringError:
        by_problem = defaultdict(list)
        for name, problems in self._refusals.items():
            for problem in problems:
                by_problem[problem].append(name)
        refusals = [
            f"{_workers(names)} refused the run: {problem}" for problem, names in by_problem.items()
        ]
        if self._has_started:
            gone = f"no worker is left, and none has joined in {waited:g} s. {_RESUME}"
            return SparringError("\n".join([gone, *refusals]))
        config = self._post.config
        absent = (
            f"no worker answered in {waited:g} s on the task queue {config.task_queue!r} of the "
            f"namespace {config.namespace!r}; start `sparring worker` in a copy of this project"
        )
        return SetupError(*(refusals or [absent]))


def _workers(names: list[str]) -> str:
    others = f" and {count(len(names) - 1, 'other')}" if len(names) > 1 else ""
    return f"worker {names[0]}{others}"
