"""Play a plan in a terminal: progress, Ctrl-C, cards and reports."""

import asyncio
import signal
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from sparring.domain.results import Run
from sparring.history.store import History
from sparring.reports.files import STANDARD_OUTPUT, write_reports
from sparring.reports.terminal import Terminal, terminal_for
from sparring.runs.engines import Engine
from sparring.runs.execution import Execution
from sparring.runs.plan import Plan

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def play_and_report(
    plan: Plan,
    reports: Mapping[str, Path | None],
    terminal: Terminal | None = None,
    engine: Engine | None = None,
) -> Run:
    """The caller has checked where the reports go, with `without_stale_reports`."""
    # A Python app may change the working folder.
    reports = {k: p if p == STANDARD_OUTPUT else p.absolute() for k, p in reports.items() if p}
    terminal = terminal or terminal_for(reports)
    with History(plan.project.root, create=True) as history:
        # What a Python app prints must not land inside a report.
        prints = sys.stderr if STANDARD_OUTPUT in reports.values() else sys.stdout
        try:
            with redirect_stdout(prints):
                run = asyncio.run(_interruptible(Execution(plan, history, terminal, engine)))
        finally:
            terminal.stop_progress()
        terminal.finished(run, history)
        write_reports(run, history, reports)
    return run


async def _interruptible(execution: Execution) -> Run:
    """The first signal ends the run in good order, with its reports. A second ends it at once."""
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        if not execution.has_started:
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(execution.cancel)

    before = [(number, signal.signal(number, stop)) for number in _STOP_SIGNALS]
    try:
        return await execution.play()
    finally:
        for number, handler in before:
            signal.signal(number, handler)
