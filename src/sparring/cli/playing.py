"""Play a plan in a terminal: progress, Ctrl-C, cards and reports."""

import asyncio
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sparring.domain.results import Run
from sparring.history.store import History
from sparring.reports.files import check_destinations, write_reports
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
    check_destinations(reports)
    terminal = terminal or terminal_for(reports)
    allow_many_connections()
    with History(plan.project.root, create=True) as history:
        try:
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


def allow_many_connections() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
