"""Runs and other long work, each in a process of its own.

So a run cannot slow a page, the app's code is imported afresh each time, and the server never
imports it. A worker stops when its input closes, which happens however the server ends.
"""

import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from starlette.responses import Response

from sparring.domain.errors import SetupError
from sparring.web.tasks import YOUR_TURN, News, Task

MOST_AT_ONCE = 8
_MOST_REMEMBERED = 100
_GRACE_SECONDS = 20
ItsForm = Callable[[Sequence[str]], Response]
"""Draws the form that asked for a job again, with any reasons why it could not start."""


class Job:
    def __init__(
        self, task: Task, process: "subprocess.Popen[bytes]", form: ItsForm | None
    ) -> None:
        assert process.stdin and process.stdout
        self.id = secrets.token_hex(8)
        self.task, self.form = task, form
        self.news = News()
        self.model: Literal["wanted", "held"] | None = None
        """Its place in the queue for the embedded model."""
        self.has_ended = threading.Event()
        self.was_read = False
        """Someone has been shown how it ended."""
        self._process, self._orders, self._answers = process, process.stdin, process.stdout
        self._was_stopped = False

    def follow(self, on_change: Callable[[], None]) -> None:
        """Until its process has gone, and so has given its memory back."""
        with self._process:
            self._send(msgspec.json.encode(self.task) + b"\n")
            with suppress(OSError, ValueError):
                for line in self._answers:
                    news = msgspec.json.decode(line, type=News)
                    if news.wants_model:
                        self.model = self.model or "wanted"
                        on_change()
                    else:
                        self.news = msgspec.structs.replace(news, run=news.run or self.news.run)
            self._wind_up()
        if not (self.news.run or self.news.result or self.news.problems):
            died = "its process died; the terminal of `sparring ui` shows why"
            self.news = News(problems=("it was cancelled" if self._was_stopped else died,))
        self.has_ended.set()
        on_change()

    def give_model(self) -> None:
        self.model = "held"
        self._send(YOUR_TURN)

    def stop(self) -> None:
        self._was_stopped = True
        self._wind_up()

    def _wind_up(self) -> None:
        """An app that hangs, or leaves a thread behind, must not keep its worker alive."""
        with suppress(OSError):
            self._orders.close()
        last_resort = threading.Timer(_GRACE_SECONDS, self._process.kill)
        last_resort.daemon = True
        last_resort.start()

    def _send(self, order: bytes) -> None:
        with suppress(OSError, ValueError):  # it has been stopped, or has died
            self._orders.write(order)
            self._orders.flush()


class Jobs:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._environment = dict(os.environ)  # before any `.env` is read, so edits to that count
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, task: Task, form: ItsForm | None = None) -> Job:
        with self._lock:
            going = self.going()
            if twin := next((j for j in going if j.task == task and not j.news.run), None):
                return twin  # a second click on the same button
            if len(going) >= MOST_AT_ONCE:
                raise SetupError(
                    f"{MOST_AT_ONCE} runs are going already; wait for one, or cancel it in History"
                )
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sparring.web.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=self._root,
                env=self._environment,
            )
            job = Job(task, process, form)
            kept = [*self._jobs.values()][-_MOST_REMEMBERED:]
            self._jobs = {one.id: one for one in (*going, *kept, job)}
        threading.Thread(target=job.follow, args=[self._pass_the_model], daemon=True).start()
        return job

    def get(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise SetupError("this page has expired; runs are kept in History")
        return self._jobs[job_id]

    def going(self) -> list[Job]:
        """Oldest first."""
        return [job for job in self._jobs.values() if not job.has_ended.is_set()]

    def without_a_run(self) -> list[Job]:
        """Those that history does not hold, until someone has seen how they ended."""
        return [job for job in self._jobs.values() if not (job.news.run or job.was_read)]

    def playing(self, run_id: str) -> Job | None:
        """The job that plays, or played, this run."""
        return next((job for job in self._jobs.values() if job.news.run == run_id), None)

    def stop_all(self) -> None:
        going = self.going()
        for job in going:
            job.stop()
        for job in going:
            job.has_ended.wait(2 * _GRACE_SECONDS)

    def _pass_the_model(self) -> None:
        with self._lock:
            queue = [job for job in self.going() if job.model]
            if queue and all(job.model == "wanted" for job in queue):
                queue[0].give_model()
