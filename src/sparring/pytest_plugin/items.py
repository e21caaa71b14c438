"""One test for each simulation. They share one run, so that trials keep their concurrency."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from sparring.domain.card import explain_simulation
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.outcome import exit_code_of, nothing_settled
from sparring.domain.results import Run, SimulationResult
from sparring.domain.wording import printable, remarks
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.project.selection import selection_of
from sparring.project.simulations import Entry
from sparring.runs.execution import Execution
from sparring.runs.options import Options
from sparring.runs.plan import plan_of
from sparring.support.loops import run_to_end


class Played(NamedTuple):
    run: Run
    result: SimulationResult
    in_vain: bool
    """Nothing in the run settled. Worked out once, because that reads every result."""


class SharedRun:
    """Played when the first simulation's test runs, for all of them."""

    def __init__(self, project: Project, config: pytest.Config) -> None:
        self.project = project
        self.notes: list[str] = []
        flags = ("runs", "concurrency", "variant", "strict")
        self._options = Options(**{flag: config.getoption(f"sparring_{flag}") for flag in flags})
        self._shares_the_tests = hasattr(config, "workerinput")  # with other xdist workers
        self._played: dict[str, Played | SparringError] = {}

    def result_of(self, item: "SimulationItem") -> Played:
        if item.name not in self._played:
            items = [item] if self._shares_the_tests else item.session.items
            entries = [i.entry for i in items if isinstance(i, SimulationItem)]
            try:
                run = self._play(entries)
                in_vain = nothing_settled(run.simulations)
                self._played |= {r.name: Played(run, r, in_vain) for r in run.simulations}
            except SparringError as error:
                self._played |= {entry.name: error for entry in entries}
        if isinstance(played := self._played[item.name], SparringError):
            pytest.fail(printable(str(played)), pytrace=False)
        return played

    def explain(self, run: Run, result: SimulationResult) -> str:
        with History(self.project.root) as history:
            examples = [history.trial(run.id, result.name, c.example) for c in result.causes]
        stopped = f"\nThe run stopped early: {printable(run.error)}" if run.error else ""
        return explain_simulation(replace(result, trials=examples)) + stopped

    def _play(self, entries: list[Entry]) -> Run:
        plan = plan_of(self.project, selection_of(entries), self._options)
        with History(self.project.root, create=True) as history:
            run = run_to_end(Execution(plan, history).play())
        self.notes += [
            *map(printable, run.notes),
            f"see the whole run with `sparring show {run.id}`",
        ]
        return run


class SimulationFile(pytest.File):
    def __init__(self, *, simulation: str, run: SharedRun, **node: Any) -> None:
        super().__init__(**node)
        self._simulation, self._run = simulation, run

    def collect(self) -> Iterator[pytest.Item]:
        try:
            entry = self._run.project.simulation(self._simulation)
        except SetupError as error:
            raise self.CollectError(printable(str(error))) from None
        yield SimulationItem.from_parent(self, name=entry.name, entry=entry, run=self._run)


class SimulationItem(pytest.Item):
    def __init__(self, *, entry: Entry, run: SharedRun, **node: Any) -> None:
        super().__init__(**node)
        self.entry, self._run = entry, run

    def runtest(self) -> None:
        run, result, in_vain = self._run.result_of(self)
        if exit_code_of(result, run) or (in_vain and not result.quarantine):
            pytest.fail(self._run.explain(run, result), pytrace=False)
        if result.outcome != "passed":
            excuse = pytest.xfail if result.quarantine else pytest.skip
            excuse(printable("; ".join(remarks(result))))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"simulation {self.name}"
