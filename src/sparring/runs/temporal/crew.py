"""The workers of one run: find them, share trials among them, and give up when none is left."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable

from sparring.domain.errors import SetupError, SparringError
from sparring.domain.results import Trial
from sparring.domain.wording import count, printable
from sparring.llm.budget import Budget
from sparring.runs.temporal.lobby import listed
from sparring.runs.temporal.messages import Invitation
from sparring.runs.temporal.permits import Granter
from sparring.runs.temporal.post import TICK_SECONDS, Post
from sparring.runs.temporal.seat import Seat
from sparring.runs.temporal.waiting import Change

GATHERING_SECONDS = 2.0
_SLOW_START_SECONDS = 10.0
_RESUME = "Finished trials are kept: go on with `sparring run --resume last`"

log = logging.getLogger("sparring.temporal")


class Crew:
    def __init__(self, post: Post, invitation: Invitation, budget: Budget) -> None:
        self._post, self._invitation, self._budget = post, invitation, budget
        self._seats: dict[str, Seat] = {}
        self._refusals: dict[str, tuple[str, ...]] = {}
        self._notes: list[str] = []
        self._change = Change()
        self._turn_to_sit, self._turn_to_send = asyncio.Lock(), asyncio.Lock()
        self._failure: Exception | None = None
        self._has_started = False

    @property
    def notes(self) -> list[str]:
        refusals = self._refusals.items()
        return self._notes + [f"Worker {name} refused the run: {why[0]}" for name, why in refusals]

    async def keep(self) -> None:
        """Find workers and listen to them, until cancelled. `gather` and `play` raise for it."""
        try:
            async with asyncio.TaskGroup() as listeners:
                await self._scout(listeners)
        except ExceptionGroup as group:
            self._failure = group.exceptions[0]
            self._change.announce()
            for seat in self._seats.values():
                seat.drop_trials()

    async def gather(self) -> None:
        """Wait for a first worker, and briefly for the others, so that they share the work."""
        if not await self._until(self._free_seats, _SLOW_START_SECONDS):
            log.warning("Waiting for a worker to get ready.")
            await self._until(self._free_seats)
        await self._until(lambda: all(s.ready for s in self._seats.values()), GATHERING_SECONDS)
        self._notes = next((s.ready.notes for s in self._seats.values() if s.ready), [])
        self._has_started = True

    async def play(self, name: str, index: int) -> Trial | None:
        """None if its worker is lost. Raises `SparringError` if the run cannot go on."""
        async with self._turn_to_sit:
            await self._until(self._free_seats)
            played = min(self._free_seats(), key=lambda seat: seat.load).play(name, index)
        if (trial := await played) is None and self._failure:
            raise self._failure
        return trial

    def _free_seats(self) -> list[Seat]:
        return [seat for seat in self._seats.values() if seat.has_room]

    @property
    def _is_staffed(self) -> bool:
        return any(seat.has_answered for seat in self._seats.values())

    async def _until(self, holds: Callable[[], object], seconds: float | None = None) -> bool:
        in_time = await self._change.until(lambda: self._failure or holds(), seconds)
        if self._failure:
            raise self._failure
        return in_time

    async def _scout(self, listeners: asyncio.TaskGroup) -> None:
        post, last_staffed = self._post, time.monotonic()
        while True:
            names = await listed(post.client, post.config.task_queue)
            for name in names - self._seats.keys() - self._refusals.keys():
                listeners.create_task(self._listen(self._invite(name)))
            if post.failure.done():
                raise post.failure.result()
            if post.outage >= (limit := post.config.outage_timeout):
                raise SparringError(
                    f"the Temporal server has not answered for {limit:g} s. {_RESUME}"
                )
            if post.outage or self._is_staffed:
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed >= self._patience:
                raise self._nobody()
            await asyncio.sleep(TICK_SECONDS)

    @property
    def _patience(self) -> float:
        config = self._post.config
        return config.outage_timeout if self._has_started else config.start_timeout

    def _invite(self, name: str) -> Seat:
        link = self._post.call(name)
        link.send(self._invitation)
        self._seats[name] = Seat(name, link, Granter(link, self._budget, self._turn_to_send))
        return self._seats[name]

    async def _listen(self, seat: Seat) -> None:
        refusal = await seat.listen(self._change.announce)
        del self._seats[seat.name]
        if refusal:
            self._refusals[seat.name] = refusal.problems
        elif seat.ready:
            lost = f"Worker {seat.name} {seat.link.ended}, with {count(seat.load, 'trial')} in play"
            then = "" if self._is_staffed else "; waiting for another"
            log.warning("%s%s.", printable(lost), then)
        seat.drop_trials()
        if self._refusals and not (self._seats or self._has_started):
            raise self._nobody()
        self._change.announce()
        await seat.link.hang_up()

    def _nobody(self) -> SparringError:
        config, waited, refusals = self._post.config, self._patience, _by_problem(self._refusals)
        if self._has_started:
            gone = f"no worker is left, and none has joined in {waited:g} s. {_RESUME}"
            return SparringError("\n".join([gone, *refusals]))
        absent = (
            f"no worker answered in {waited:g} s on the task queue {config.task_queue!r} of the "
            f"namespace {config.namespace!r}; start `sparring worker` in a copy of this project"
        )
        return SetupError(*(refusals or [absent]))


def _by_problem(refusals: dict[str, tuple[str, ...]]) -> list[str]:
    refusers = defaultdict(list)
    for name, problems in refusals.items():
        for problem in problems:
            refusers[problem].append(name)
    return [f"{_workers(*names)} refused the run: {problem}" for problem, names in refusers.items()]


def _workers(first: str, *others: str) -> str:
    return f"worker {first} and {count(len(others), 'other')}" if others else f"worker {first}"
