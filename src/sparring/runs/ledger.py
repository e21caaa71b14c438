"""A run's books: its tallies, and each trial stored before anyone is told that it has ended."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator

import msgspec
from msgspec.structs import replace

from sparring.domain.outcome import run_outcome
from sparring.domain.results import Outcome, Run, SimulationResult, Status, Totals, Trial
from sparring.domain.tally import Planned, Tally
from sparring.domain.usage import Meter, Usage
from sparring.history.database import PATIENCE_SECONDS, HistoryBusyError
from sparring.history.store import History
from sparring.history.writer import RunWriter
from sparring.runs.plan import Plan

_BETWEEN_TRIES = 0.02
OnStored = Callable[[list[tuple[str, Trial]], list[SimulationResult]], None]
"""Hears of trials once they are durable, and of the simulations that they completed."""


class Ledger:
    def __init__(self, plan: Plan, history: History) -> None:
        self._plan, self._history = plan, history
        self.run = history.run(plan.resumes) if plan.resumes else _new_run(plan)
        stored = plan.stored_planned
        self.writer = RunWriter(history, self.run.id, stored)
        self._tallies = {planned.simulation.name: Tally(planned) for planned in stored}
        self._results: dict[str, SimulationResult] = {}
        self._kept: set[tuple[str, int]] = set()
        self._in_play: Counter[str] = Counter()
        self._outcomes: Counter[Outcome] = Counter()
        self._meter = Meter()
        self._unstored: list[tuple[str, Trial]] = []
        self._has_unstored, self._all_stored = asyncio.Event(), asyncio.Event()
        self._failing = False
        self._started = time.monotonic() - self.run.seconds

    def open(self, notes: list[str]) -> None:
        plan = self._plan
        self.run = replace(self.run, status="running", error=None, notes=notes, simulations=[])
        self._meter.add_all(self.run.usage.roles)
        if not plan.resumes:
            options = plan.loaded.secrets.hide_within(msgspec.to_builtins(plan.options))
            self.writer.begin(self.run, options)
            return
        self.writer.reopen()
        for name, tally in self._tallies.items():
            for trial in self._history.trials(self.run.id, name):
                if not trial.stop:
                    self._kept.add((name, trial.index))
                    self._outcomes[trial.outcome] += 1
                    tally.add(trial)
        self.writer.write(self.header())

    def jobs(self) -> Iterator[tuple[Planned, int]]:
        """The trials still to play. `--sequential` takes simulations in turn, to waste fewest."""
        planned = self._plan.planned
        if self._plan.options.sequential:
            rounds = range(max(p.runs for p in planned))
            order = ((p, index) for index in rounds for p in planned if index < p.runs)
        else:
            order = ((p, index) for p in planned for index in range(p.runs))
        for one, index in order:
            name = one.simulation.name
            if (name, index) not in self._kept and not self._tallies[name].decided:
                self._in_play[name] += 1
                yield one, index

    async def add(self, name: str, trial: Trial) -> None:
        """Returns once the trial is stored. Trials that end together share a commit."""
        self._meter.add_all(trial.usage)
        self._in_play[name] -= 1
        if trial.stop == "over budget":  # it was paid for, but it stays unplayed
            return
        self._outcomes[trial.outcome] += 1
        self._tallies[name].add(trial)
        self._unstored.append((name, trial))
        self._all_stored.clear()
        self._has_unstored.set()
        await self._all_stored.wait()

    async def keep_storing(self, on_stored: OnStored) -> None:
        while await self._has_unstored.wait():
            await self._store_when_free(on_stored)

    async def _store_when_free(self, on_stored: OnStored) -> None:
        """While another process writes, the trials in play go on."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self.store(on_stored, wait=False)
            except HistoryBusyError:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_BETWEEN_TRIES)

    def store(self, on_stored: OnStored, *, wait: bool = True) -> None:
        trials = self._unstored
        results = {name: self._tallies[name].result() for name in dict(trials)}
        self._failing |= any(r.gates and r.outcome == "failed" for r in results.values())
        self.writer.write(self.header(), trials, results.values(), wait=wait)
        self._unstored = []
        self._has_unstored.clear()
        self._all_stored.set()
        self._results |= results
        on_stored(trials, [r for n, r in results.items() if not (r.unplayed or self._in_play[n])])

    def header(self) -> Run:
        totals = Totals.of(self._outcomes)
        return replace(
            self.run,
            outcome="failed" if self._failing else "inconclusive",
            pass_rate=totals.pass_rate,
            totals=totals,
            usage=self._meter.usage(),
            seconds=round(time.monotonic() - self._started, 3),
        )

    def summary(self, status: Status, error: str | None, notes: list[str]) -> Run:
        results = [self._results.get(name) or t.result() for name, t in self._tallies.items()]
        outcome = run_outcome(results, stopped=status == "failed")
        return replace(
            self.header(),
            status=status,
            outcome=outcome,
            error=error,
            notes=notes,
            simulations=results,
        )


def _new_run(plan: Plan) -> Run:
    now = time.gmtime()
    return Run(
        id=f"{time.strftime('%Y%m%d-%H%M%S', now)}-{os.urandom(3).hex()}",
        status="running",
        outcome="inconclusive",
        pass_rate=None,
        totals=Totals(),
        usage=Usage(),
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", now),
        label=plan.label,
        variant=plan.options.variant,
        planned=sum(planned.runs + planned.missing for planned in plan.planned),
        strict=plan.options.strict,
        config=plan.stored_config,
    )
