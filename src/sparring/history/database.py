"""Open the history file: never overwriting one that is damaged, foreign or newer."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from sparring.domain.errors import SetupError, SparringError
from sparring.history.migrations import APPLICATION_ID, MIGRATIONS

PATIENCE_SECONDS = 30


class HistoryBusyError(SparringError):
    """Another process is writing."""


def connect(path: Path | None) -> sqlite3.Connection:
    """With no path, a history that lasts only as long as the connection."""
    with plain_errors(path):
        try:
            return _open(path.as_uri() if path else ":memory:", path)
        except sqlite3.OperationalError as error:
            # A full disk has no room for the log's index. With an empty log, reading needs none.
            no_room = error.sqlite_errorname == "SQLITE_IOERR_SHMSIZE"
            if not (path and no_room) or any(
                log.stat().st_size for log in path.parent.glob("*-wal")
            ):
                raise
            return _open(f"{path.as_uri()}?immutable=1", path)


def _open(address: str, path: Path | None) -> sqlite3.Connection:
    database = sqlite3.connect(
        address, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        _prepare(database, path)
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


@contextmanager
def plain_errors(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise HistoryBusyError(f"{path} is locked by another process; try again") from None
        raise SparringError(
            f"cannot use {path}: {error}; check that the disk has room and the folder is "
            "writable. What was stored before is kept, and `--resume last` goes on from there"
        ) from None
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
            raise
        raise _damaged(path, str(error)) from None


def _damaged(path: Path | None, reason: str) -> SetupError:
    return SetupError(
        f"{path} is damaged ({reason}) and was left as it is; restore it from a copy, "
        "or move it aside to start a new history"
    )


def _prepare(database: sqlite3.Connection, path: Path | None) -> None:
    version = _version(database, path)
    # In WAL mode a commit then survives a killed process without waiting for the disk.
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA foreign_keys = ON")
    if version == len(MIGRATIONS):
        return
    _use_wal(database)
    with transaction(database):
        for step in MIGRATIONS[_version(database, path) :]:  # another process may have been first
            for statement in step:
                database.execute(statement)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(database: sqlite3.Connection, path: Path | None) -> int:
    version, application, tables = database.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if version > len(MIGRATIONS):
        raise SetupError(
            f"{path} was written by a newer Sparring (history version {version}; this one reads "
            f"up to {len(MIGRATIONS)}) and was left as it is; upgrade Sparring, or move it aside"
        )
    if tables and (application != APPLICATION_ID or not version):
        raise _damaged(path, "it is not a Sparring history")
    return int(version)


def _use_wal(database: sqlite3.Connection) -> None:
    """SQLite does not wait its turn for this change, as it does for others."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
