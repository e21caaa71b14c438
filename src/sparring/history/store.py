"""Read a project's history."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from sparring.domain.base import Value
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.results import Outcome, Run, SimulationResult, Status, Trial
from sparring.domain.tally import Planned, Tally
from sparring.history.database import connect, plain_errors, transaction
from sparring.history.presence import Presence
from sparring.project.state import STATE, state_folder

FILE = "history.db"
_decode_run = msgspec.json.Decoder(Run).decode
_decode_result = msgspec.json.Decoder(SimulationResult).decode
_decode_trial = msgspec.json.Decoder(Trial).decode
_OF_RUN = "run = (SELECT number FROM runs WHERE id = ?)"


class Point(Value, frozen=True):
    """How one simulation fared in one run."""

    run: str
    outcome: Outcome
    passed: int
    settled: int

    @property
    def day(self) -> str:
        """A run's ID starts with its date in UTC."""
        return f"{self.run[:4]}-{self.run[4:6]}-{self.run[6:8]}"


class History:
    def __init__(self, root: Path | None, *, create: bool = False) -> None:
        """Reading makes no file. With no `root`, nothing outlives this object."""
        self.path = None
        if root is not None and (create or (root / STATE / FILE).exists()):
            self.path = (state_folder(root) if create else root / STATE) / FILE
        self.database = connect(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def presence(self, run_id: str) -> Presence | None:
        return Presence(self.path.parent, run_id) if self.path else None

    def resolve(self, given: str) -> str:
        """The ID that `given` stands for: itself, `last`, or the start or end of just one."""
        if given == "last":
            found = list(self._rows("SELECT id FROM runs ORDER BY number DESC LIMIT 1"))
        else:
            query = "SELECT id FROM runs WHERE ?1 IN (substr(id, 1, ?2), substr(id, -?2)) LIMIT 2"
            found = list(self._rows(query, given, max(len(given), 4)))
        if len(found) == 1:
            return str(found[0][0])
        recent = [
            row[0] for row in self._rows("SELECT id FROM runs ORDER BY number DESC LIMIT 500")
        ]
        cure = did_you_mean(given, recent) if recent else "this project has no runs yet"
        raise SetupError(f"no single run has the ID {given!r}; {cure}")

    def headers(self, status: Status | None = None) -> Iterator[Run]:
        """Runs without their simulations, newest first."""
        query = "SELECT header FROM runs WHERE ?1 IS NULL OR status IN (?1, 'running') "
        with plain_errors(self.path):
            for (header,) in self._rows(query + "ORDER BY number DESC", status):
                run = self._as_it_stands(_decode_run(header))
                if status in (None, run.status):
                    yield run

    def header(self, run_id: str) -> Run:
        with plain_errors(self.path):
            return self._as_it_stands(self._stored_header(self.resolve(run_id)))

    def run(self, run_id: str) -> Run:
        """With its simulations' results, but not their trials."""
        run = self.header(run_id)
        with plain_errors(self.path):
            (config,) = self._one(f"SELECT config FROM plans WHERE {_OF_RUN}", run.id)
            results = self.results(run.id)
            if sum(result.planned for result in results) < run.planned:
                played = {result.name: result for result in results}
                results = [
                    played.get(p.simulation.name) or Tally(p).result() for p in self.planned(run.id)
                ]
            return replace(run, config=msgspec.json.decode(config), simulations=results)

    def results(self, run_id: str, name: str | None = None) -> list[SimulationResult]:
        """Of the simulations that have a trial, or of the one named."""
        query = f"SELECT body FROM results WHERE {_OF_RUN} AND (?2 IS NULL OR name = ?2)"
        with plain_errors(self.path):
            rows = self._rows(f"{query} ORDER BY position", run_id, name)
            return [_decode_result(body) for (body,) in rows]

    def planned(self, run_id: str) -> list[Planned]:
        with plain_errors(self.path):
            (body,) = self._one(f"SELECT simulations FROM plans WHERE {_OF_RUN}", run_id)
            return msgspec.json.decode(body, type=list[Planned])

    def options(self, run_id: str) -> dict[str, Any]:
        with plain_errors(self.path):
            (body,) = self._one(f"SELECT options FROM plans WHERE {_OF_RUN}", run_id)
            return msgspec.json.decode(body, type=dict[str, Any])

    def raw_trials(self, run_id: str, name: str) -> Iterator[bytes]:
        """Each trial's JSON, in order, read as it is needed."""
        query = f"SELECT body FROM trials WHERE {_OF_RUN} AND name = ? ORDER BY position"
        return (body for (body,) in self._rows(query, run_id, name))

    def trials(self, run_id: str, name: str) -> Iterator[Trial]:
        with plain_errors(self.path):
            yield from map(_decode_trial, self.raw_trials(run_id, name))

    def trial(self, run_id: str, name: str, index: int) -> Trial:
        query = f"SELECT body FROM trials WHERE {_OF_RUN} AND name = ? AND position = ?"
        with plain_errors(self.path):
            for (body,) in self._rows(query, run_id, name, index):
                return _decode_trial(body)
        raise SetupError(f"run {run_id} has no trial {index + 1} of {name!r}")

    def with_trials(self, run: Run) -> Run:
        results = [replace(r, trials=list(self.trials(run.id, r.name))) for r in run.simulations]
        return replace(run, simulations=results)

    def trend(self, name: str, most: int) -> list[Point]:
        """A saved simulation's latest results, newest first."""
        rows = self._rows(
            "SELECT id, outcome, passed, settled FROM results JOIN runs ON number = run "
            "WHERE name = ? AND saved ORDER BY run DESC LIMIT ?",
            name,
            most,
        )
        return [Point(*row) for row in rows]

    def ask_to_stop(self, run_id: str) -> Run:
        run = self.header(run_id)
        if run.status != "running" or not (presence := self.presence(run.id)):
            raise SetupError(f"run {run.id} is not running; its status is {run.status}")
        presence.ask_to_stop()
        return run

    def prune(self, keep: int = 0, before: str | None = None) -> int:
        """Delete all but the newest `keep` runs; with `before`, only those started earlier."""
        doomed = [
            run.id
            for run in islice(self.headers(), keep, None)
            if run.status != "running" and (before is None or run.started < before)
        ]
        with plain_errors(self.path):
            for run_id in doomed:  # one by one, so that a run in progress never waits long
                with transaction(self.database):
                    self.database.execute("DELETE FROM runs WHERE id = ?", [run_id])
                if presence := self.presence(run_id):
                    presence.forget()
            if doomed and not any(self.headers("running")):
                self.database.execute("VACUUM")
        return len(doomed)

    def _as_it_stands(self, run: Run) -> Run:
        """A run that is stored as running, but whose process is gone, has died."""
        if run.status != "running":
            return run
        presence = self.presence(run.id)
        if presence is None or presence.is_held():
            return run
        with History(self.path and self.path.parents[1]) as fresh:  # it may have just ended
            run = fresh._stored_header(run.id)
        if run.status != "running":
            return run
        outcome: Outcome = "failed" if run.outcome == "failed" else "error"
        error = f"its process died; `sparring run --resume {run.id}` plays what is missing"
        return replace(run, status="failed", outcome=outcome, error=error)

    def _stored_header(self, run_id: str) -> Run:
        return _decode_run(*self._one("SELECT header FROM runs WHERE id = ?", run_id))

    def _one(self, query: str, run_id: str) -> Any:
        for row in list(self._rows(query, run_id)):
            return row
        raise SetupError(f"run {run_id} is no longer in history")

    def _rows(self, query: str, *parameters: Any) -> Iterable[Any]:
        with plain_errors(self.path):
            # `yield from` would close the cursor, which fails once the database is closed.
            for row in self.database.execute(query, parameters):  # noqa: UP028
                yield row
