"""A user's project in a temporary folder, driven as a user would drive it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass

import sparring

SPARRING = [sys.executable, "-m", "sparring"]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


class Workspace:
    """Its config points at `server`, for the app and for the models `user` and `judge`."""

    def __init__(self, root, server):
        self.root, self.server = root, server
        self.configure()

    def configure(self, app=None, models=None, **keys):
        usual = {"url": f"{self.server.url}/chat", "body": {"messages": "{{messages}}"}}
        app = app or {}
        if not app.keys() & {"python", "assistant"}:
            app = usual | {"reply": "reply"} | app
        models = {"user": "openai:user", "judge": "openai:judge"} | (models or {})
        self.write("sparring.yaml", {"app": app, "models": models, **keys})

    def write(self, relative, content):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def simulation(self, name, **keys):
        return self.write(f"simulations/{name}.yaml", {"tier": "smoke", **keys})

    def run(self, *names, **arguments):
        """In this process, which is quicker than the command line."""
        return sparring.run(*names, project=self.root, **arguments)

    def trial(self, **keys):
        """Play a simulation with these keys once."""
        self.simulation("one", **keys)
        return self.run("one").simulations[0].trials[0]

    def start(self, *arguments, env=None, command=SPARRING, **popen):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*command, *map(str, arguments)],
            env=os.environ | (env or {}),
            encoding="utf-8",
            **{"cwd": self.root} | pipes | popen,
        )

    def cli(self, *arguments, **how):
        with self.start(*arguments, **how) as process:
            out, err = process.communicate()
        assert "Traceback" not in err, err
        return Ran(process.returncode, out, err)

    def json(self, *arguments):
        """What a command writes with `--json`."""
        return json.loads(self.cli(*arguments, "--json", "-").out)


def mentions(text, answer="yes", **keys):
    return {"ask": f"did it say {text}", "answer": answer, "contains": [text], **keys}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
