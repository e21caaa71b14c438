"""Whether a run's process is alive, and whether someone has asked it to stop.

A running run holds a lock that the system releases however the process ends. SQLite takes
the lock, because it does so on every platform and between threads too.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path


class Presence:
    def __init__(self, folder: Path, run_id: str) -> None:
        self._lock_path = folder / "running" / f"{run_id}.lock"
        self._cancel_path = self._lock_path.with_suffix(".cancel")
        self._lock: sqlite3.Connection | None = None

    def take(self) -> bool:
        """False when another process is playing this run."""
        self._lock_path.parent.mkdir(exist_ok=True)
        lock = sqlite3.connect(
            self._lock_path, timeout=1, isolation_level=None, check_same_thread=False
        )
        if not _succeeds(lock, "PRAGMA journal_mode = OFF", "BEGIN EXCLUSIVE"):
            lock.close()
            return False
        self._lock = lock
        self._cancel_path.unlink(missing_ok=True)
        return True

    def release(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None
            self.forget()

    def forget(self) -> None:
        with suppress(OSError):
            self._cancel_path.unlink(missing_ok=True)
            self._lock_path.unlink(missing_ok=True)

    def is_held(self) -> bool:
        address = f"{self._lock_path.as_uri()}?mode=ro"
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(address, timeout=0, uri=True)) as db,
        ):
            return not _succeeds(db, "SELECT count(*) FROM sqlite_master")
        return False

    def ask_to_stop(self) -> None:
        self._cancel_path.touch()

    def is_asked_to_stop(self) -> bool:
        return self._cancel_path.exists()


def _succeeds(database: sqlite3.Connection, *statements: str) -> bool:
    try:
        for statement in statements:
            database.execute(statement)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        return False
    return True
