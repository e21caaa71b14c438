"""Read history a page at a time, in time that does not grow with what is left unread."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from sparring.domain.results import Outcome, Run, SimulationResult, Trial
from sparring.history.database import plain_errors
from sparring.history.store import History

_OF_RUN = "run = (SELECT number FROM runs WHERE id = ?)"


def last_outcomes(history: History, names: Iterable[str]) -> dict[str, Outcome | None]:
    """How each saved simulation last fared; None for one that was never run."""
    query = (
        "SELECT json_group_object(value, (SELECT outcome FROM results "
        "WHERE name = value AND saved ORDER BY run DESC LIMIT 1)) FROM json_each(?)"
    )
    [(found,)] = _rows(history, query, msgspec.json.encode([*names]).decode())
    return msgspec.json.decode(found, type=dict[str, Outcome | None])


def result_of(history: History, run_id: str, name: str) -> SimulationResult | None:
    """None until the simulation has a trial in that run."""
    rows = _rows(history, f"SELECT body FROM results WHERE {_OF_RUN} AND name = ?", run_id, name)
    with plain_errors(history.path):
        return msgspec.json.decode(rows[0][0], type=SimulationResult) if rows else None


def trials_from(history: History, run_id: str, name: str, skip: int, most: int) -> list[Trial]:
    query = f"SELECT body FROM trials WHERE {_OF_RUN} AND name = ? ORDER BY position LIMIT ?, ?"
    rows = _rows(history, query, run_id, name, skip, most)
    with plain_errors(history.path):
        return [msgspec.json.decode(body, type=Trial) for (body,) in rows]


def trial_indexes(history: History, run_id: str, name: str) -> list[int]:
    query = f"SELECT position FROM trials WHERE {_OF_RUN} AND name = ? ORDER BY position"
    return [index for (index,) in _rows(history, query, run_id, name)]


def suite_runs(history: History) -> dict[str, list[str]]:
    """The IDs of each suite's runs, newest first."""
    query = (
        "SELECT substr(json_extract(CAST(header AS TEXT), '$.label'), 7), id FROM runs "
        """WHERE instr(header, CAST('"label":"suite ' AS BLOB)) ORDER BY number DESC"""
    )
    runs: dict[str, list[str]] = {}
    for suite, run_id in _rows(history, query):
        runs.setdefault(suite, []).append(run_id)
    return runs


def as_gated(history: History, header: Run) -> Run:
    """A header whose outcome is not `passed` where `--baseline` or `--strict` said otherwise."""
    if header.regressions:
        return replace(header, outcome="failed")
    query = (
        f"SELECT 1 FROM results WHERE {_OF_RUN} AND json_extract(CAST(body AS TEXT), '$.untold') "
        "AND json_extract(CAST(body AS TEXT), '$.quarantine') IS NULL LIMIT 1"
    )
    if header.strict and header.outcome == "passed" and _rows(history, query, header.id):
        return replace(header, outcome="inconclusive")
    return header


def _rows(history: History, query: str, *parameters: Any) -> list[Any]:
    with plain_errors(history.path):
        return history.database.execute(query, parameters).fetchall()
