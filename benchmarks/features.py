"""Time every feature through each interface, at a usual size and at ten times that.

Each figure is a whole process, start-up included: wall seconds, and in brackets its CPU seconds
and peak MB. The app and the models are on loopback, in this process. Name cases to run only those.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import feature_cases as cases
from benchmarks.web import Browser
from sparring.history.store import History
from tests.support.loopback import Loopback
from tests.support.workspace import SPARRING, Workspace

SCALES = (1, 10)
PLUGIN = ["-p", "sparring.pytest_plugin", "-p", "no:cacheprovider"]
INTERFACES = {
    "command line": [*SPARRING, "--concurrency", "50"],
    "Python": [
        sys.executable,
        "-c",
        "import sparring; sparring.run(concurrency=50).assert_passed()",
    ],
    "pytest": [sys.executable, "-m", "pytest", *PLUGIN, "--sparring", "--sparring-concurrency=50"],
}
# A child's peak memory starts at its parent's, so a small go-between starts it.
_MEASURE = """
import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


@contextmanager
def project(case, scale):
    with Loopback() as server, tempfile.TemporaryDirectory() as folder:
        os.environ["OPENAI_BASE_URL"] = f"{server.url}/v1"
        workspace = Workspace(Path(folder), server)
        cases.prepare(case, workspace, scale)
        yield workspace


def timed(workspace, command):
    started = time.perf_counter()
    ran = workspace.cli(*command, command=[sys.executable, "-S", "-c", _MEASURE])
    wall = time.perf_counter() - started
    code, cpu, memory = map(float, ran.out.split())
    assert code == 0, ran.err[-2000:]
    workspace.server.heard.clear()
    return f"{wall:.2f} ({cpu:.2f}, {memory:.0f})"


def timed_in_the_web_app(workspace):
    """From the click on Run to the run's end. The server is up, so only wall time counts."""
    workspace.write("suites/all.yaml", "simulations: ['*']")
    with History(workspace.root) as history, workspace.start("ui", "--port", "0") as ui:
        try:
            browser, before = Browser(ui.stdout.readline().split()[-1]), history.resolve("last")
            browser.fetch("/static/icon.svg")
            started = time.perf_counter()
            browser.fetch("/runs", {"suite": "all"})
            while (run := history.header("last")).id == before or run.status == "running":
                time.sleep(0.02)
            assert run.outcome == "passed", run
            return f"{time.perf_counter() - started:.2f}"
        finally:
            ui.terminate()


def rows(case, commands):
    cells = defaultdict(list)
    for scale in SCALES:
        with project(case, scale) as workspace:
            for name, command in commands.items():
                cells[name].append(timed(workspace, command))
            if case in cases.PLAYED:
                cells["web"].append(timed_in_the_web_app(workspace))
    for name, figures in cells.items():
        print(f"| {case.__name__} | {name} | {' | '.join(figures)} |", flush=True)


def main(names):
    os.environ |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "SPARRING_KEY": "for-this-benchmark-only"}
    print("| Case | Through | Usual | Ten times |\n|---|---|---|---|")
    extra = {cases.yaml_files: cases.ON_FILES, cases.stored_run: cases.ON_A_STORED_RUN}
    for case in (*cases.PLAYED, cases.stored_run):
        if not names or case.__name__ in names:
            commands = {name: [*SPARRING, *words] for name, words in extra.get(case, {}).items()}
            rows(case, (INTERFACES if case in cases.PLAYED else {}) | commands)


if __name__ == "__main__":
    main(sys.argv[1:])
