"""The live progress bar. rich is imported only where a person is watching."""

from collections import Counter
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text


class ProgressBar:
    def __init__(self, out: TextIO, total: int, done: int = 0) -> None:
        columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        console = Console(file=out, soft_wrap=True)
        self._progress = Progress(*columns, "{task.description}", console=console, transient=True)
        self._task = self._progress.add_task("", total=total, completed=done)
        self._counts: Counter[str] = Counter()
        self._progress.start()

    def advance(self, outcomes: Iterable[str]) -> None:
        ended = list(outcomes)
        self._counts.update(ended)
        so_far = ", ".join(f"{number:,} {outcome}" for outcome, number in self._counts.items())
        self._progress.update(self._task, advance=len(ended), description=so_far)

    def print(self, styled: str) -> None:
        """Above the bar, and never read as markup."""
        if styled:
            self._progress.console.print(Text.from_ansi(styled.removesuffix("\n")))

    def close(self) -> None:
        self._progress.stop()
