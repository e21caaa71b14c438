"""Why a last result may say nothing about the app as it is set up."""

from sparring.history.store import History


def caveat(history: History, run_id: str) -> str:
    """In a few words; "" for an ordinary run that has ended."""
    if history.header(run_id).status == "running":
        return "still running"
    options = history.options(run_id)
    if not options.get("replayable", True):
        return "graded without the app"
    if options.get("settings") or options.get("overrides"):
        return "with a changed set-up"
    return f"with variant {options['variant']}" if options.get("variant") else ""
