"""How fast the reports are written and opened, their memory, and the statistics' error rates."""

import shutil
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import mean, median

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from sparring.reports import html, junit, markdown
from tests.reports.samples import result, run_of, trial
from tests.statistics.simulate import comparisons, sequential_tests

REPLY = "Refunds are given within 30 days of delivery. I can offer a repair or an exchange. " * 3


def write(report, path, simulations, runs, turns):
    def trials_of(_name):
        return (trial(at, REPLY, "passed" if at else "failed", turns) for at in range(runs))

    run = run_of(*(result(f"s{at}", runs - 1, 1) for at in range(simulations)))
    with path.open("wb") as out:
        report.write(run, trials_of, out)


def seconds_to_open(browser, path):
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    seconds = time.perf_counter() - start
    page.close()
    return seconds


def opening(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for simulations, runs in ((10, 500), (250, 20), (5000, 1)):
            start = time.process_time()
            write(html, path, simulations, runs, turns=5)
            cpu = time.process_time() - start
            seconds = median(seconds_to_open(browser, path) for _ in range(3))
            print(
                f"HTML of {simulations} x {runs} five-turn trials: opens in {seconds:.2f} s "
                f"(target: under 2); {path.stat().st_size / 1e6:.0f} MB, written in {cpu:.1f} CPU s"
            )


def memory(path):
    for report in (junit, markdown, html):
        peaks = []
        for simulations in (20, 200):
            tracemalloc.start()
            write(report, path, simulations, 500, turns=1)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        print(
            f"{report.__name__}: peak allocation {peaks[0]:.1f} MB at 10,000 trials, "
            f"{peaks[1]:.1f} MB at 100,000 (target: flat)"
        )


def error_rates():
    for rate, target in ((0.3, 4.5), (0.6, 11.6), (0.99, 41.6)):
        used = mean(test.counted for test, _ in sequential_tests(rate, 0.9, 100, 5000))
        print(f"--sequential at a true rate of {rate}: {used:.1f} trials (target: about {target})")
    tests = list(sequential_tests(0.9, 0.9, 100, 5000))
    for stop in ("passed", "failed"):
        share = mean(test.decision == stop != plain for test, plain in tests)
        print(f"at the threshold, '{stop}' overrules the plain gate: {share:.1%} (target: 5%)")
    for label, before, after, target in (
        ("false alarms at 0.90", [0.9] * 30, [0.9] * 30, "under 3%"),
        ("one of 30 falls from 0.95 to 0.40", [0.95] * 30, [0.4] + [0.95] * 29, "90%"),
        ("all fall from 0.90 to 0.80", [0.9] * 30, [0.8] * 30, "99%"),
    ):
        share = mean(c.exit_code == 1 for c in comparisons(before, after, 2000))
        print(f"compare, {label}: {share:.1%} (target: {target})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        opening(Path(folder, "report.html"))
        error_rates()
        memory(Path(folder, "report"))
