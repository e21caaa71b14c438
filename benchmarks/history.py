"""What history costs: its share of a quick run, memory as trials grow, and listing a large one."""

import sys
import time
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import feature_cases as cases
from benchmarks.features import project, timed
from tests.support.workspace import SPARRING

# Runs the command line with a stopwatch around all that history does.
_WITH_A_STOPWATCH = """
import atexit, sys, time
from sparring.history.store import History
from sparring.history.writer import RunWriter
spent = [0.0]
def watch(owner, name):
    real = getattr(owner, name)
    def watched(*args, **kwargs):
        started = time.perf_counter()
        try:
            return real(*args, **kwargs)
        finally:
            spent[0] += time.perf_counter() - started
    setattr(owner, name, watched)
for name in ("__init__", "__exit__"): watch(History, name)
for name in ("claim", "begin", "write", "release"): watch(RunWriter, name)
atexit.register(lambda: print(spent[0], file=sys.stderr))
from sparring.cli import main
main()
"""


def thousand_scripts(workspace, scale):
    for n in range(1000):
        workspace.write(f"simulations/s{n}.json", {"says": cases.SCRIPT, "questions": cases.FOUND})


def one_turn_each(workspace, scale):
    for n in range(200):
        workspace.simulation(f"s{n}", says="hi", runs=50 * scale, questions=cases.FOUND)


def quickest(workspace, command):
    def once():
        started = time.perf_counter()
        assert workspace.cli(command).code == 0
        return time.perf_counter() - started

    return min(once() for _ in range(5))


def main():
    with project(thousand_scripts, 1) as workspace:
        started = time.perf_counter()
        stopwatch = [sys.executable, "-c", _WITH_A_STOPWATCH]
        ran = workspace.cli("--full", "--concurrency", "100", command=stopwatch)
        wall, spent = time.perf_counter() - started, float(ran.err)
        print(f"history's share of 1,000 scripts: {spent:.3f} of {wall:.2f} s (target under 15%)")
    for scale in (1, 10):
        with project(one_turn_each, scale) as workspace:
            workspace.server.heard["app"] = deque(maxlen=0)
            empty = {command: quickest(workspace, command) for command in ("history", "list")}
            figures = timed(workspace, [*SPARRING, "--concurrency", "100", "--json", "out.json"])
            print(f"{10_000 * scale:,} trials: {figures} as wall s (CPU s, peak MB; target flat)")
            for command, before in empty.items():
                after = quickest(workspace, command)
                print(f"  {command}: {after - before:+.3f} s against none stored (target 0.1)")


if __name__ == "__main__":
    main()
