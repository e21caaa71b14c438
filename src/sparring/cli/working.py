"""Run an authoring command in a terminal: progress, Ctrl-C, and where its lines go."""

import asyncio
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sparring.authoring.work import OnProgress, Progress
from sparring.cli.flags import write_json
from sparring.domain.card import Line
from sparring.domain.usage import Usage
from sparring.domain.wording import describe_spend
from sparring.reports.files import check_destinations
from sparring.reports.terminal import terminal_for

if TYPE_CHECKING:
    from sparring.reports.progress import ProgressBar

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 5
_SECONDS_ASLEEP = 0.2

model = click.option(
    "--model", metavar="MODEL", help="The model that writes (default: the project's user model)."
)


def work_through(
    start: Callable[[OnProgress], Coroutine[Any, Any, T]], unit: str, json: Path | None
) -> T:
    """Ctrl-C cancels the work, and the command line then exits with 130."""
    check_destinations({"json": json})
    display = _Display(unit)
    try:
        return asyncio.run(_wakeful(start(display.show)))
    finally:
        display.close()


async def _wakeful(work: Coroutine[Any, Any, T]) -> T:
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


def spending(usage: Usage) -> Iterator[Line]:
    for role, spend in usage.roles.items():
        yield "faint", f"{role} model: {describe_spend(spend)}"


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
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI"):
            from sparring.reports.progress import ProgressBar

            self._bar = ProgressBar(sys.stderr, total)
