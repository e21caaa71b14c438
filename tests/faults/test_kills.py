"""`kill -9` at seeded moments. SPARRING_TEST_KILLS=100 gives the long form."""

import asyncio
import os
import random
import re
import sqlite3
import time
from contextlib import closing

import pytest

from sparring.history.store import History
from tests.support.workspace import mentions

KILLS = int(os.environ.get("SPARRING_TEST_KILLS", "6"))
NAMES = [f"s{number}" for number in range(120)]


def killed(workspace, chance, *arguments):
    """The run's ID and the simulations that it had reported. Some kills fall in its start-up."""
    with workspace.start(*arguments) as process:
        lines = [process.stdout.readline() for _ in range(chance.choice([0, 1, 2, 10, 30]))]
        time.sleep(chance.uniform(0, 0.03 if lines else 0.6))
        process.kill()
        out = "".join(lines) + process.stdout.read()
    started = re.match(r"Run (\S+):", out)
    return started and started[1], set(re.findall(r"^passed +(s\d+) ", out, re.MULTILINE))


def stored(workspace, run_id):
    with History(workspace.root) as history:
        assert history.run(run_id).status != "running"
        return {name: list(history.raw_trials(run_id, name)) for name in NAMES}


@pytest.mark.timeout(60 + 10 * KILLS)
def test_no_reported_trial_is_lost(workspace, server):
    async def app(heard):
        await asyncio.sleep(0.005)
        return f"hello {random.random()}"

    server.app = app
    for name in NAMES:
        workspace.simulation(name, says="a", runs=3, questions=[mentions("hello")])
    chance, resumable, kept, checked = random.Random(7), None, {}, 0
    for kill in range(KILLS):
        resumes = resumable and kill % 2
        run_id, reported = killed(workspace, chance, *(["--resume", resumable] if resumes else []))
        if run_id:
            before, kept = kept if resumes else {}, stored(workspace, run_id)
            assert all(len(kept[name]) == 3 for name in reported)
            assert all(set(before[name]) <= set(kept[name]) for name in before)
            checked += 3 * len(reported)
            resumable = run_id if sum(map(len, kept.values())) < 3 * len(NAMES) else None
            last = run_id
    print(f"{checked} reported trials were all in history after {KILLS} kills")
    assert checked

    server.heard.clear()
    assert workspace.run(resume=last).totals.passed == 3 * len(NAMES)
    assert len(server.heard["app"]) == 3 * len(NAMES) - sum(map(len, kept.values()))
    with closing(sqlite3.connect(workspace.root / ".sparring" / "history.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
