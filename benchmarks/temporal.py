"""What `--engine temporal` gains and costs. With --big, a run of 50,000 trials instead."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from temporalio.client import Client

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.loopback import Loopback
from tests.support.workspace import eventually, mentions
from tests.temporal.fleet import ABSENT, TEMPORAL, DevServer, Fleet, Project

REPLY = "Refunds are given within 30 days of delivery. I can offer a repair or an exchange. " * 3
SLOTS, SLOW_SECONDS, ROUNDS = 8, 1.0, 15


class Bench:
    """One-turn trials against an app on loopback, with a server and workers of its own."""

    def __init__(self, project, temporal):
        self.project, self.temporal, self.delay, self.requests = project, temporal, 0.0, 0
        project.server.app = self._app

    async def _app(self, heard):
        self.requests += 1
        self.project.server.heard.clear()
        await asyncio.sleep(self.delay)
        return REPLY

    def plan(self, trials):
        for at in range(0, trials, 500):
            runs = min(500, trials - at)
            self.project.simulation(f"s{at}", says="hi", runs=runs, questions=[mentions("repair")])
        self.project.fleet.copy(self.project.root)

    def start(self, concurrency):
        flags = "--engine", "temporal", "--concurrency", concurrency
        return self.project.start("run", *flags, stdout=subprocess.DEVNULL)

    def play(self, trials, concurrency, look=lambda process: None):
        """The run's own seconds, from connecting to its last trial, and each part's CPU seconds."""
        self.plan(trials)
        before = self.cpu()
        with self.start(concurrency) as running:
            with suppress(psutil.NoSuchProcess):
                while running.poll() is None:
                    look(psutil.Process(running.pid))
                    time.sleep(0.1)
            assert running.wait() == 0, running.stderr.read()
        spent = {part: seconds - before[part] for part, seconds in self.cpu().items()}
        (run, *_) = json.loads(self.project.cli("history", "--json", "-").out)
        assert run["totals"]["passed"] == trials
        return run["seconds"], spent

    def cpu(self):
        times = os.times()
        return {
            "server": _cpu(self.temporal.process),
            "workers": sum(_cpu(worker.process) for worker in self.project.fleet.workers),
            "run": times.children_user + times.children_system,
        }

    async def histories(self):
        """The events and bytes of each workflow."""
        await asyncio.sleep(2)  # the server's list lags
        client = await Client.connect(self.temporal.address)
        listed = client.list_workflows("ExecutionStatus != 'Running'")
        return [(w.history_length, w.raw_info.history_size_bytes) async for w in listed]


def _cpu(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


@contextmanager
def bench(workers, *flags):
    with (
        tempfile.TemporaryDirectory() as name,
        DevServer() as temporal,
        Loopback() as app,
        Fleet(temporal.address, Path(name)) as fleet,
    ):
        project = Project(Path(name) / "project", app, fleet)
        fleet.hire(project.root, workers, *flags)
        yield Bench(project, temporal)


def trials_a_second(workers):
    with bench(workers, "--concurrency", SLOTS) as it:
        it.delay, trials = SLOW_SECONDS, workers * SLOTS * ROUNDS
        return trials / it.play(trials, 4 * SLOTS)[0]


def cost(trials, concurrency):
    """A run of one trial is taken off, so that start-up is not counted."""
    with bench(4) as it:
        it.play(1, 1)
        base_seconds, base = it.play(1, 1)
        base_workflows = len(asyncio.run(it.histories()))
        seconds, spent = it.play(trials + 1, concurrency)
        workflows = len(asyncio.run(it.histories())) - base_workflows * 3 / 2
    parts = ", ".join(f"{part} {(spent[part] - base[part]) / trials * 1e3:.1f}" for part in spent)
    print(
        f"a trial, {concurrency} at once: {(seconds - base_seconds) / trials * 1e3:.1f} ms in all, "
        f"{workflows / trials:.2f} workflows; ms of CPU: {parts}"
    )
    print(f"  a run of one trial: {base_seconds:.2f} s")


def seconds_to_notice_a_death():
    with bench(1) as it:
        it.delay = 600
        it.plan(1)
        with it.start(1) as running:
            eventually(lambda: it.requests)
            it.project.fleet.workers[0].kill()
            killed = time.monotonic()
            next(line for line in running.stderr if "was silent" in line)
            running.kill()
        return time.monotonic() - killed


def big_run(trials=50_000):
    with bench(4) as it:
        worker, memory = psutil.Process(it.project.fleet.workers[0].process.pid), {}

        def look(run):
            sizes = [process.memory_info().rss / 2**20 for process in (run, worker)]
            memory.setdefault(it.requests * 10 // trials, sizes)

        seconds, spent = it.play(trials, 256, look)
        histories = asyncio.run(it.histories())
    parts = ", ".join(f"{part} {cpu:.0f}" for part, cpu in spent.items())
    print(f"{trials:,} trials on 4 workers, 256 at once: {seconds:.0f} s; s of CPU: {parts}")
    events, sizes = zip(*histories, strict=True)
    print(f"{len(histories):,} workflows, of {sum(sizes) / 2**20:.0f} MiB in all")
    print(f"longest history: {max(events)} events (Temporal warns from 10,240)")
    print(f"largest history: {max(sizes) / 1024:.0f} KiB (Temporal warns from 10 MB)")
    for tenth in (1, 3, 5, 7, 9):
        run, one = memory[tenth]
        print(f"memory at {tenth}0%: run {run:.0f} MiB, a worker {one:.0f} MiB (target: flat)")


def main():
    if not TEMPORAL:
        sys.exit(ABSENT)
    os.environ["SPARRING_KEY"] = os.urandom(16).hex()
    if "--big" in sys.argv:
        return big_run()
    one, four = trials_a_second(1), trials_a_second(4)
    print(f"trials a second, {SLOTS} at once a worker, {SLOW_SECONDS:g} s a reply:")
    print(f"  one worker {one:.1f}, four {four:.1f}: {four / one:.2f}x (target 3.5x or more)")
    cost(100, 1)
    cost(2000, 256)
    print(f"a killed worker is noticed in {seconds_to_notice_a_death():.1f} s (target 15 or less)")
    return None


if __name__ == "__main__":
    main()
