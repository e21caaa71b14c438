"""Why a last result may say nothing about the app as it is set up."""

from collections.abc import Callable
from functools import cache

from sparring.history.store import History

CaveatOf = Callable[[str], str]
"""From a run's ID to a few words; "" for an ordinary run that has ended."""


def caveats(history: History) -> CaveatOf:
    running = {run.id for run in history.headers("running")}

    @cache
    def caveat_of(run_id: str) -> str:
        if run_id in running:
            return "still running"
        options = history.options(run_id)
        if not options.get("replayable", True):
            return "graded without the app"
        if options.get("settings") or options.get("overrides"):
            return "with a changed set-up"
        return f"with variant {options['variant']}" if options.get("variant") else ""

    return caveat_of
