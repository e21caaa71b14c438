"""A real Temporal server on loopback, and workers that each have a folder of their own."""

import os
import random
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from tests.support.workspace import SPARRING, Workspace, eventually

TOOLS = Path(__file__).parents[2] / ".tools" / "temporal" / "bin"
TEMPORAL = shutil.which("temporal") or shutil.which("temporal", path=TOOLS)
ABSENT = (
    "there is no `temporal` on PATH or in .tools/temporal/bin; install it with "
    "`micromamba create -y -p .tools/temporal -c conda-forge temporalio-cli`"
)
WORKERS_SECRETS = {
    "APP_TOKEN": "app-token-7f3a9c1e5b",
    "MODEL_KEY": "model-key-4d8e2a6c0f",
    "PRIVATE_MODEL": "tuned-model-1b7c3e",
}


def _free_port():
    """Below those that the system hands out, so that nothing takes it while a server restarts."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class DevServer:
    def __init__(self, *flags):
        self.port, self._flags = _free_port(), flags
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [TEMPORAL, "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        self.process = subprocess.Popen(
            [*command, "--port", str(self.port), *map(str, self._flags)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        eventually(self._answers, seconds=120)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "the Temporal server has exited"
        time.sleep(0.2)
        asked = [TEMPORAL, "operator", "namespace", "describe", "-n", "default"]
        return not subprocess.run(
            [*asked, "--address", self.address], capture_output=True
        ).returncode


class Worker:
    """`sparring worker`, in a copy of the project, with secrets that the run does not have."""

    def __init__(self, project, root, *flags, env=None):
        self.root, self._log = root, root.with_suffix(".log")
        self.copy(project)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*SPARRING, "worker", *map(str, flags)],
                cwd=root,
                env=os.environ | WORKERS_SECRETS | {"WORKER": root.name} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def said(self):
        return self._log.read_text("utf-8")

    def copy(self, project):
        self.root.mkdir(exist_ok=True)
        for path in self.root.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        leave = shutil.ignore_patterns(".sparring", "__pycache__")
        shutil.copytree(project, self.root, ignore=leave, dirs_exist_ok=True)

    def parting(self, run):
        """Why it left the run of that process, once it has."""
        return eventually(lambda: re.search(rf"-{run.pid}-\w+ (.+); played", self.said))[1]

    def wait_until_ready(self):
        eventually(lambda: "is ready" in self.said or self.process.poll() is not None)
        assert self.process.poll() is None, self.said

    def kill(self):
        self.process.kill()
        self.process.wait()


class Fleet:
    """The workers of one task queue."""

    def __init__(self, address, folder):
        patient = {"start_timeout": 120, "outage_timeout": 120}
        self.temporal = {"address": address, "task_queue": uuid4().hex} | patient
        self.workers, self._folder = [], folder

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()

    def hire(self, project, number=1, *flags, env=None):
        names = [f"w{len(self.workers) + at}" for at in range(number)]
        hired = [Worker(project, self._folder / name, *flags, env=env) for name in names]
        self.workers += hired
        for worker in hired:
            worker.wait_until_ready()
        return hired

    def copy(self, project):
        for worker in self.workers:
            worker.copy(project)


class Project(Workspace):
    """Its app hears which worker calls, and each model call costs one cent."""

    def __init__(self, root, server, fleet):
        self.fleet = fleet
        super().__init__(root, server)

    def configure(self, app=None, models=None, temporal=None, **keys):
        app = app or {}
        if not app.keys() & {"python", "assistant"}:
            headers = {"Authorization": "Bearer ${APP_TOKEN}", "X-Worker": "${WORKER}"}
            body = {"messages": "{{messages}}", "thread": "{{thread}}"}
            app = {"headers": headers, "body": body} | app
        priced = {role: self.model(role) for role in ("user", "judge")}
        temporal = self.fleet.temporal | (temporal or {})
        super().configure(app, priced | (models or {}), temporal=temporal, **keys)

    def model(self, name):
        return {
            "name": f"openai:{name}",
            "base_url": f"{self.server.url}/v1",
            "api_key": "${MODEL_KEY}",
            "price": {"input": 10, "output": 0},
        }

    def callers(self):
        return {heard.request.headers["X-Worker"] for heard in self.server.heard["app"]}
