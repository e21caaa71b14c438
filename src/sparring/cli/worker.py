"""`sparring worker`."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import click

from sparring.cli import flags
from sparring.project.config import load_config
from sparring.project.folder import Project
from sparring.support.extras import require_extra


@click.command()
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    metavar="N",
    help="The most trials at once on this worker (default: its share of a run's).",
)
@flags.config
def command(concurrency: int | None, variant: str | None, settings: tuple[str, ...]) -> None:
    """Play trials for runs that use `--engine temporal`, until stopped."""
    require_extra("temporal", "`sparring worker`")
    from sparring.runs.temporal.worker import work
    from sparring.support.descriptors import allow_many_connections

    project = Project.find()
    loaded = load_config(project, variant, settings, calls_app=False, elsewhere=True)
    allow_many_connections()
    _log_to_stderr()
    asyncio.run(_until_stopped(work(project, loaded, settings, concurrency)))


def _log_to_stderr() -> None:
    handler, log = logging.StreamHandler(), logging.getLogger("sparring.temporal")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


async def _until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """The first signal hands the trials in play back to their runs. A second ends it at once."""
    working, numbers = asyncio.create_task(work), (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        working.get_loop().call_soon_threadsafe(working.cancel)

    for number in numbers:
        signal.signal(number, stop)
    with suppress(asyncio.CancelledError):
        await working
