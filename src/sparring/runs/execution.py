"""Play a plan: keep trials going at the run's concurrency until it ends, however it ends."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Any

from sparring.apps.slots import MOST_WAITING, Slots
from sparring.domain.errors import SparringError
from sparring.domain.results import Run, Status
from sparring.domain.tally import Planned
from sparring.history.store import History
from sparring.llm.budget import Budget
from sparring.runs.baseline import gate_on, with_baseline
from sparring.runs.engines import ENGINES, Engine, Player
from sparring.runs.ledger import Ledger
from sparring.runs.observer import Observer
from sparring.runs.plan import Plan
from sparring.support.descriptors import allow_many_connections
from sparring.support.functions import describe

_CANCEL_POLL_SECONDS = 0.2


class Execution:
    def __init__(
        self,
        plan: Plan,
        history: History,
        observer: Observer | None = None,
        engine: Engine | None = None,
    ) -> None:
        self._plan, self._history, self._observer = plan, history, observer or Observer()
        self._engine = engine or ENGINES[plan.options.engine]
        self._budget = Budget(plan.options.max_cost)
        self._ended = asyncio.Event()
        self.has_started = False
        self._status: Status = "completed"
        self._error: str | None = None

    def cancel(self) -> None:
        """End the run now. Finished trials are kept, and those in play are dropped."""
        self._end("cancelled", "it was cancelled")

    async def play(self) -> Run:
        """Raises `SetupError` before anything is sent. Later troubles are in the `Run`."""
        allow_many_connections()
        plan, baseline = with_baseline(self._plan, self._history)
        ledger = Ledger(plan, self._history)
        try:
            async with self._engine(plan, self._budget, self._observer.on_message) as player:
                ledger.writer.claim()
                ledger.open(plan.notes + player.notes)
                self.has_started = True
                self._observer.started(ledger.header())
                try:
                    await self._until_ended(ledger, player)
                finally:
                    ledger.store(self._observer.stored)
                    run = ledger.summary(self._status, self._error, plan.notes + player.notes)
                    run = gate_on(baseline, run) if baseline else run
                    ledger.writer.write(run)
        finally:
            ledger.writer.release()
        return run

    async def _until_ended(self, ledger: Ledger, player: Player) -> None:
        slots = Slots(self._plan.options.concurrency)
        work = partial(self._work, ledger.jobs(), ledger, player)
        hands = min(self._most_in_play(), ledger.run.planned)
        workers = [asyncio.create_task(slots.hold(work)) for _ in range(hands)]
        playing = asyncio.gather(*workers)
        others: list[asyncio.Future[Any]] = [
            asyncio.create_task(ledger.keep_storing(self._observer.stored)),
            asyncio.create_task(self._heed_cancel(ledger)),
            asyncio.create_task(self._ended.wait()),
        ]
        try:
            done, _ = await asyncio.wait([playing, *others], return_when=asyncio.FIRST_COMPLETED)
            for finished in done:
                finished.result()
        except SparringError as error:
            self._end("failed", str(error))
        except Exception as error:
            self._end("failed", f"Sparring itself failed: {describe(error)}")
            raise
        except BaseException:
            self.cancel()
            raise
        finally:
            for task in (*workers, *others):
                task.cancel()
            await asyncio.gather(playing, *workers, *others, return_exceptions=True)

    def _most_in_play(self) -> int:
        """More than have a slot, unless the outcome of one trial may spare the next."""
        options = self._plan.options
        overlaps = self._plan.loaded.config.otlp and not (options.sequential or options.max_cost)
        return options.concurrency + (MOST_WAITING if overlaps else 0)

    async def _work(
        self, jobs: Iterator[tuple[Planned, int]], ledger: Ledger, player: Player
    ) -> None:
        for planned, index in jobs:
            if self._ended.is_set():
                return
            if reason := self._budget.stop_reason:
                self._error = self._error or reason
                return
            trial = await player.play(planned, index)
            if trial.stop == "refused":
                self._end("failed", trial.error)
            elif trial.stop:
                self._error = self._error or trial.error
            await ledger.add(planned.simulation.name, trial)
            if trial.stop:
                return

    async def _heed_cancel(self, ledger: Ledger) -> None:
        presence = ledger.writer.presence
        while not (presence and presence.is_asked_to_stop()):
            await asyncio.sleep(_CANCEL_POLL_SECONDS)
        self.cancel()

    def _end(self, status: Status, error: str | None) -> None:
        if not self._ended.is_set():
            self._status, self._error = status, error and self._plan.loaded.secrets.hide(error)
            self._ended.set()
