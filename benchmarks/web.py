"""How fast the web app's pages answer with 1,000 simulations and 100,000 stored trials.

Each page is fetched from a real `sparring ui`, first at rest and then while it plays a run that
never waits. The history is made by real runs of a Python function.
"""

import http.client
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import sparring
from sparring.history.store import History

SIMULATIONS, TRIALS, SMALL_RUNS, REPEATS = 1000, 100_000, 200, 7
PAGE_TARGET_MS, PROGRESS_TARGET_MS = 200, 1000
APP = """import random
def reply(messages):
    return "Refunds are given within 30 days." if random.random() < 0.9 else "Refunded!"
"""
SIMULATION = """who: customer {at}, who wants money back
says: [my sole split, can i get a refund]
tier: smoke
questions:
  - {{ask: did it explain the rule, answer: yes, contains: [30 days]}}
  - {{ask: did it promise a refund, answer: no, contains: [refunded]}}
"""


def build(root: Path) -> list[str]:
    """The project and its history. Gives the IDs of its runs of everything."""
    for folder in ("simulations", "suites"):
        (root / folder).mkdir()
    (root / "sparring.yaml").write_text("app: {python: 'bot:reply'}\n")
    (root / "bot.py").write_text(APP)
    (root / "suites/all.yaml").write_text("simulations: ['case-*']\n")
    for at in range(SIMULATIONS):
        (root / f"simulations/case-{at:04}.yaml").write_text(SIMULATION.format(at=at))
    for _ in range(SMALL_RUNS):
        sparring.run("case-0000", project=root)
    each = TRIALS // SIMULATIONS // 10
    return [sparring.run(project=root, suite="all", runs=each).id for _ in range(10)]


class Browser:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self._host, self._token = parts.netloc, parts.query

    def fetch(self, path: str, form: dict[str, str] | None = None) -> tuple[float, str]:
        """The milliseconds that it took, and the page."""
        connection = http.client.HTTPConnection(self._host)
        started = time.perf_counter()
        target = f"{path}{'&' if '?' in path else '?'}{self._token}"
        connection.request("POST" if form else "GET", target, form and urlencode(form))
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        assert response.status < 400, (path, response.status)
        return (time.perf_counter() - started) * 1000, text


def pages(runs: list[str]) -> dict[str, str]:
    run = runs[-1]
    return {
        "Saved": "/",
        "Saved, searched": "/?q=customer+7",
        "One simulation": "/simulation/case-0000",
        "New Simulation": "/new",
        "Edit": "/edit/case-0500",
        "Suites": "/suites",
        "One suite": "/suite/all",
        "Edit a suite": "/suites/edit/all",
        "History": "/history",
        "A run of 1,000": f"/runs/{run}",
        "Its grid": f"/runs/{run}/simulation/case-0500",
        "A conversation": f"/runs/{run}/trial/1/case-0500",
        "Compare": f"/compare?before={runs[0]}&after={run}",
    }


def measure(browser: Browser, addresses: dict[str, str], title: str) -> None:
    print(f"\n{title} (median and slowest of {REPEATS}; target {PAGE_TARGET_MS} ms)")
    for name, address in addresses.items():
        times = [browser.fetch(address)[0] for _ in range(REPEATS)]
        print(f"  {name:<20}{statistics.median(times):6.0f} ms{max(times):6.0f} ms")


def going(root: Path) -> str:
    while True:
        with History(root) as history:
            for run in history.headers("running"):
                if run.totals.trials:
                    return run.id
        time.sleep(0.05)


def progress_delay(browser: Browser, root: Path, run: str) -> float:
    """From a trial being stored to a page that counts it, if the page had only just asked."""
    with History(root) as history:
        stored = history.header(run).totals.trials
    took, page = browser.fetch(f"/runs/{run}")
    played = re.search(r"([\d,]+) of [\d,]+ trials played", page)
    pause = re.search(r"every (\d+)ms", page)
    assert played and pause and int(played[1].replace(",", "")) >= stored
    return int(pause[1]) + took


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        addresses = pages(build(root))
        command = [sys.executable, "-m", "sparring", "ui", "--port", "0"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = Browser(server.stdout.readline().split()[-1])
                browser.fetch("/static/icon.svg")  # waits until it has started
                measure(browser, addresses, "At rest")
                browser.fetch("/runs", {"suite": "all", "runs": "500"})
                run = going(root)
                measure(
                    browser, addresses | {"The run in progress": f"/runs/{run}"}, "During a run"
                )
                delay = max(progress_delay(browser, root, run) for _ in range(REPEATS))
                print(f"\nProgress shows within {delay:.0f} ms (target {PROGRESS_TARGET_MS} ms)")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
