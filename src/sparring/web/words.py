"""Words that the pages share."""

from datetime import UTC, datetime

from sparring.domain.results import Run
from sparring.reports import gating, phrases


def when(run_id: str) -> str:
    """A run's ID starts with its time in UTC. The server's zone is the reader's."""
    moment = datetime.strptime(run_id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC).astimezone()
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def state(run: Run) -> tuple[str, str]:
    """How a run's badge looks, and what it says."""
    if run.status == "failed":
        return "error", "run failed"
    if run.status != "completed":
        return run.status, run.status
    outcome = gating.state(run) if run.simulations else run.outcome
    return outcome, outcome


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith(('.', '?')) else '.'}"


def about(run: Run) -> str:
    took = "" if run.status == "running" else phrases.milliseconds(run.seconds * 1000)
    variant = run.variant and f"variant {run.variant}"
    return " · ".join(filter(None, (when(run.id), variant, took, f"run {run.id}")))


def is_unfinished(run: Run) -> bool:
    return run.status != "completed" or any(result.unplayed for result in run.simulations)
