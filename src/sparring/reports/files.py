"""Write a run's reports. A new kind of report is one module and one line here."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from sparring.domain.errors import SetupError
from sparring.domain.results import Run
from sparring.history.store import History
from sparring.support.files import replacing

REPORTS = {"json": "json_report", "junit": "junit", "html": "html", "markdown": "markdown"}
STANDARD_OUTPUT = Path("-")


def check_destinations(paths: Mapping[str, Path | None]) -> None:
    """Refuse before the run is paid for, rather than after."""
    for kind, path in paths.items():
        if path is None or path == STANDARD_OUTPUT:
            continue
        existing = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not existing.is_dir():
            raise SetupError(f"--{kind} {path}: no file can be written there; choose another path")


def write_reports(run: Run, history: History, paths: Mapping[str, Path | None]) -> None:
    for kind, path in paths.items():
        if path is not None:
            with destination(path) as out:
                write_report(kind, run, history, out)


def write_report(kind: str, run: Run, history: History, out: BinaryIO) -> None:
    trials_of = partial(history.raw_trials if kind == "json" else history.trials, run.id)
    import_module(f"sparring.reports.{REPORTS[kind]}").write(run, trials_of, out)


@contextmanager
def destination(path: Path) -> Iterator[BinaryIO]:
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as out:
            yield out
