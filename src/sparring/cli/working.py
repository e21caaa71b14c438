"""Run an authoring command in a terminal: progress, Ctrl-C, and where its lines go."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sparring.authoring.work import OnProgress, Progress
from sparring.cli.flags import write_json
from sparring.domain.card import Line
from sparring.reports.terminal import is_watched, terminal_for

if TYPE_CHECKING:
    from sparring.reports.progress import ProgressBar

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 5
_SECONDS_ASLEEP = 0.2

model = click.option(
    "--model", metavar="MODEL", help="The model that writes (default: the project's user model)."
)


def work_through(start: Callable[[OnProgress], Coroutine[Any, Any, T]], unit: str) -> T:
    """Ctrl-C cancels the work, and the command line then exits with 130."""
    display = _Display(unit)
    try:
        # The user's functions may print, or change the working folder, and so spoil the JSON.
        with redirect_stdout(sys.stderr), chdir("."):
            return asyncio.run(wakeful(start(display.show)))
    finally:
        display.close()


async def wakeful(work: Coroutine[Any, Any, T]) -> T:
    """A signal that lands as the loop goes to sleep is handled only when it next wakes."""

    async def tick() -> None:
        while True:
            await asyncio.sleep(_SECONDS_ASLEEP)

    ticking = asyncio.create_task(tick())
    try:
        return await work
    finally:
        ticking.cancel()


def report(lines: Iterable[Line], json: Path | None, value: Any) -> None:
    terminal_for({"json": json}).say(lines)
    if json:
        write_json(json, value)


class _Display:
    """On standard error: a bar where a person is watching, and a line now and then elsewhere."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._bar: ProgressBar | None = None
        self._outcomes: Counter[str] = Counter()
        self._said_at = time.monotonic()

    def show(self, progress: Progress) -> None:
        if not progress.done:
            self._begin(progress.total)
        elif self._bar:
            self._bar.advance([progress.outcome])
        else:
            self._outcomes[progress.outcome] += 1
            if progress.done == 1 or time.monotonic() - self._said_at >= _SECONDS_BETWEEN_LINES:
                self._said_at = time.monotonic()
                so_far = ", ".join(f"{n:,} {outcome}" for outcome, n in self._outcomes.items())
                click.echo(f"{progress.done:,}/{progress.total:,} {self._unit}: {so_far}", err=True)

    def close(self) -> None:
        if self._bar:
            self._bar.close()

    def _begin(self, total: int) -> None:
        if is_watched(sys.stderr):
            from sparring.reports.progress import ProgressBar

            self._bar = ProgressBar(sys.stderr, total)
