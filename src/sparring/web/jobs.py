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

import msgspec
from starlette.responses import Response

from sparring.domain.errors import SetupError
from sparring.web.tasks import News, Task

MOST_AT_ONCE = 8
_MOST_REMEMBERED = 100
_GRACE_SECONDS = 10
Refusal = Callable[[Sequence[str]], Response]


class Job:
    def __init__(self, task: Task, process: "subprocess.Popen[bytes]") -> None:
        self.id = secrets.token_hex(8)
        self.task = task
        self.news = News()
        self.refusal: Refusal | None = None
        """Draws the page that asked for it again, with the reasons why it could not start."""
        self.has_ended = threading.Event()
        self._process = process
        self._was_stopped = False
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        assert self._process.stdin
        self._was_stopped = True
        with suppress(OSError):
            self._process.stdin.close()

    def finish(self) -> None:
        if not self.has_ended.wait(_GRACE_SECONDS):
            self._process.kill()

    def _follow(self) -> None:
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError), process:
            process.stdin.write(msgspec.json.encode(self.task) + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                news = msgspec.json.decode(line, type=News)
                self.news = msgspec.structs.replace(news, run=news.run or self.news.run)
        if not (self.news.run or self.news.result or self.news.problems):
            died = "its process died; the terminal of `sparring ui` shows why"
            self.news = News(problems=("it was cancelled" if self._was_stopped else died,))
        self.has_ended.set()


class Jobs:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._environment = dict(os.environ)  # before any `.env` is read, so edits to that count
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, task: Task) -> Job:
        with self._lock:
            going = [job for job in self._jobs.values() if not job.has_ended.is_set()]
            if twin := next((j for j in going if j.task == task and not j.news.run), None):
                return twin  # a second click on the same button
            if len(going) >= MOST_AT_ONCE:
                raise SetupError(
                    f"{MOST_AT_ONCE} runs are going already; wait for one, or cancel it"
                )
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sparring.web.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=self._root,
                env=self._environment,
            )
            job = Job(task, process)
            kept = [*self._jobs.values()][-_MOST_REMEMBERED:]
            self._jobs = {one.id: one for one in (*going, *kept, job)}
            return job

    def get(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise SetupError("this page has expired; runs are kept in History")
        return self._jobs[job_id]

    def stop_all(self) -> None:
        for job in self._jobs.values():
            job.stop()
        for job in self._jobs.values():
            job.finish()
