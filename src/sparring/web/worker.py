"""The process that does one task for the web app."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from sparring.domain.errors import SparringError
from sparring.domain.results import Run
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.runs.execution import Execution
from sparring.runs.observer import Observer
from sparring.runs.plan import make_plan
from sparring.runs.resume import plan_resume
from sparring.web.tasks import News, Play, Resume, Task, problems_of
from sparring.web.turns import take_turns

Tell = Callable[[News], None]
# A terminal sends these to the server's workers as well as to the server.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class _Announcer(Observer):
    def __init__(self, tell: Tell) -> None:
        self._tell = tell

    def started(self, run: Run) -> None:
        self._tell(News(run=run.id))


async def _do(task: Task, project: Project, tell: Tell) -> None:
    if not isinstance(task, Play | Resume):
        from sparring.web.investigation import investigate

        return await investigate(task, project, tell)
    with History(project.root, create=True) as history:
        if isinstance(task, Resume):
            plan = plan_resume(project, history, task.run)
        else:
            plan = make_plan(project, [task.unsaved] if task.unsaved else task.names, task.options)
            plan.notes.extend(task.notes)
        await Execution(plan, history, _Announcer(tell)).play()
    return None


async def _until_stopped(task: Task, orders: int, tell: Tell) -> None:
    loop, work = asyncio.get_running_loop(), asyncio.create_task(_do(task, Project(Path()), tell))

    def stop(*_: object) -> None:
        with suppress(RuntimeError):  # the work has ended already
            loop.call_soon_threadsafe(lambda: work.cancelling() or work.cancel())

    def heed_the_server() -> None:
        while os.read(orders, 1):
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(its_turn.set)
        stop()

    its_turn = asyncio.Event()
    take_turns(lambda: tell(News(wants_model=True)), its_turn)
    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), stop)
    threading.Thread(target=heed_the_server, daemon=True).start()
    with suppress(asyncio.CancelledError):
        await work


def main() -> None:
    task = msgspec.json.decode(sys.stdin.buffer.readline(), type=Task)
    # The app's own code may read or print; that must not mix with what the server and we say.
    orders, answers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def tell(news: News) -> None:
        with suppress(OSError), os.fdopen(answers, "wb", closefd=False) as out:
            out.write(msgspec.json.encode(news) + b"\n")

    try:
        asyncio.run(_until_stopped(task, orders, tell))
    except SparringError as error:
        tell(News(problems=problems_of(error)))
    finally:
        os.close(answers)  # the server then sees to it that this process ends


if __name__ == "__main__":
    main()
