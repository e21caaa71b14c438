"""The live progress bar, imported only where a person is watching."""

import shutil
from collections import Counter
from collections.abc import Iterable
from threading import Event, Thread
from typing import TextIO

from tqdm import tqdm

_LAYOUT = "{percentage:3.0f}% |{bar:30}| {n_fmt}/{total_fmt} {elapsed}{postfix}"


class ProgressBar:
    def __init__(self, out: TextIO, total: int, done: int = 0) -> None:
        self._out = out
        columns, lines = shutil.get_terminal_size()  # tqdm hides where a terminal has no size
        self._bar = tqdm(
            total=total,
            initial=done,
            file=out,
            leave=False,
            bar_format=_LAYOUT,
            ncols=columns or 80,
            nrows=lines or 24,
        )
        self._counts: Counter[str] = Counter()
        self._closed = Event()
        self._clock = Thread(target=self._keep_time, daemon=True)
        self._clock.start()

    def advance(self, outcomes: Iterable[str]) -> None:
        ended = list(outcomes)
        self._counts.update(ended)
        so_far = ", ".join(f"{number:,} {outcome}" for outcome, number in self._counts.items())
        self._bar.set_postfix_str(so_far, refresh=False)
        self._bar.update(len(ended))

    def print(self, text: str) -> None:
        """Above the bar."""
        if text:
            self._bar.write(text, file=self._out, end="")

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        self._bar.close()

    def _keep_time(self) -> None:
        """A slow trial must not look like a hang."""
        while not self._closed.wait(1):
            self._bar.refresh()
