"""Write a run's reports. A new kind of report is one module and one line here."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from sparring.domain.errors import SetupError, SparringError
from sparring.domain.results import Run
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.support.files import replacing

REPORTS = {"json": "json_report", "junit": "junit", "html": "html", "markdown": "markdown"}
STANDARD_OUTPUT = Path("-")


@contextmanager
def without_stale_reports(
    paths: Mapping[str, Path | None], inputs: Iterable[str | None] = ()
) -> Iterator[None]:
    """However the command ends, no earlier report is left to pass for its own.

    A file that is also among the command's `inputs`, as a baseline may be, stays until replaced.
    """
    check_destinations(paths)
    read = {Path(name).resolve() for name in inputs if name}
    files = [path.absolute() for path in paths.values() if path and path != STANDARD_OUTPUT]
    stale = [path for path in files if path.is_file() and path.resolve() not in read]
    for path in stale:
        try:
            os.truncate(path, 0)  # unlike deleting, this keeps its permissions and links
        except OSError as error:
            raise SetupError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        for path in stale:
            with suppress(OSError):
                if not path.is_symlink() and not path.stat().st_size:
                    path.unlink()


def check_destinations(paths: Mapping[str, Path | None]) -> None:
    """Refuse before the run is paid for, rather than after."""
    given = {kind: path for kind, path in paths.items() if path is not None}
    for kind, path in given.items():
        if list(given.values()).count(path) > 1:
            raise SetupError(f"--{kind} {path}: another report goes there too; give each its own")
        if path != STANDARD_OUTPUT and (problem := _unfit(path)):
            raise SetupError(f"--{kind} {path}: {problem}")


def _unfit(path: Path) -> str | None:
    if str(path).startswith("-"):
        return "that is a flag, not a file; give the report's path first"
    path = path.absolute()
    if path.is_dir() or not next(parent for parent in path.parents if parent.exists()).is_dir():
        return "no file can be written there; choose another path"
    project = Project.nearest()
    if (project and project.reads(path)) or (path.suffix == ".jsonl" and path.is_file()):
        return "Sparring reads that as one of your own files; choose another path"
    return None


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
    if path != STANDARD_OUTPUT:
        with replacing(path) as out:
            yield out
        return
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        pass  # its reader has had enough, as `head` does
    except OSError as error:
        raise SparringError(f"cannot write to standard output: {error.strerror}") from None
