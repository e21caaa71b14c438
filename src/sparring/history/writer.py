"""Write one run to history. Each call is one transaction, durable when it returns."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from sparring.domain.errors import SetupError
from sparring.domain.results import Run, SimulationResult, Trial
from sparring.domain.tally import Planned
from sparring.history.database import PATIENCE_SECONDS, plain_errors, transaction
from sparring.history.store import History

_encode = msgspec.json.Encoder().encode
_BRIEF_WAIT_MS = 20


class RunWriter:
    """Holds the run's presence from `claim` until `release`."""

    def __init__(self, history: History, run_id: str, planned: Sequence[Planned]) -> None:
        self.presence = history.presence(run_id)
        self._history, self._database, self._planned = history, history.database, planned
        self._positions = {p.simulation.name: at for at, p in enumerate(planned)}
        self._id, self._number = run_id, 0

    def claim(self) -> None:
        with plain_errors(self._history.path):
            if self.presence and not self.presence.take():
                raise SetupError(
                    f"run {self._id} is still running; stop it with `sparring cancel {self._id}`"
                )

    def release(self) -> None:
        if self.presence:
            self.presence.release()

    def begin(self, run: Run, options: Any) -> None:
        with plain_errors(self._history.path), transaction(self._database):
            insert = "INSERT INTO runs (id, status, header) VALUES (?, ?, ?)"
            added = self._database.execute(insert, (run.id, run.status, _header(run)))
            self._number = added.lastrowid or 0
            plan = self._number, _encode(run.config), _encode(options), _encode(self._planned)
            self._database.execute("INSERT INTO plans VALUES (?, ?, ?, ?)", plan)

    def reopen(self) -> None:
        with plain_errors(self._history.path):
            query = "SELECT number FROM runs WHERE id = ?"
            [(self._number,)] = self._database.execute(query, [self._id])

    def write(
        self,
        run: Run,
        trials: Iterable[tuple[str, Trial]] = (),
        results: Iterable[SimulationResult] = (),
        *,
        wait: bool = True,
    ) -> None:
        """Without `wait`, raises `HistoryBusyError` rather than stall the trials in play."""
        database, number = self._database, self._number
        with plain_errors(self._history.path):
            patience = PATIENCE_SECONDS * 1000 if wait else _BRIEF_WAIT_MS
            database.execute(f"PRAGMA busy_timeout = {patience}")
            with transaction(database):
                database.executemany(
                    "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)",
                    [(number, name, t.index, t.outcome, _encode(t)) for name, t in trials],
                )
                database.executemany(
                    "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    [self._result_row(result) for result in results],
                )
                update = "UPDATE runs SET status = ?, header = ? WHERE number = ?"
                database.execute(update, (run.status, _header(run), number))

    def _result_row(self, result: SimulationResult) -> tuple[Any, ...]:
        where = self._number, result.name, self._positions[result.name], result.path is not None
        return *where, result.outcome, result.totals.passed, result.totals.settled, _encode(result)


def _header(run: Run) -> bytes:
    return _encode(replace(run, simulations=[], config={}))
