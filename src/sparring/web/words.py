"""Words that the pages share."""

from datetime import UTC, datetime
from typing import Any

from sparring.domain.results import Run
from sparring.domain.sentences import as_json
from sparring.domain.wording import milliseconds, one_line
from sparring.reports import gating
from sparring.web.jobs import Job
from sparring.web.tasks import Play, Resume, Task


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


def about(run: Run) -> str:
    took = "" if run.status == "running" else milliseconds(run.seconds * 1000)
    variant = run.variant and f"variant {run.variant}"
    return " · ".join(filter(None, (when(run.id), variant, took, f"run {run.id}")))


def as_lines(data: dict[str, Any]) -> str:
    texts = {key: it if isinstance(it, str) else as_json(it) for key, it in data.items()}
    return "\n".join(f"{key}: {text}" for key, text in texts.items())


def title(task: Task) -> str:
    match task:
        case Play(names=names, unsaved=unsaved, options=options):
            suite = options.suite and f"suite {options.suite}"
            return suite or (unsaved.name if unsaved else one_line(", ".join(names), 80))
        case Resume(run=run):
            return f"The rest of run {run}"
    return f"{type(task).__name__} {task.name}"


def stage(job: Job) -> str:
    """What a job that History has no run for is doing; "" while there is nothing to tell."""
    if job.news.problems:
        return one_line(job.news.problems[0], 100)
    if job.news.result:
        return "Ready to read"
    if job.news.progress:
        return "Working"
    stages = {"wanted": "Waiting for the embedded model", "held": "Loading the embedded model"}
    return stages[job.model] if job.model else ""


def is_unfinished(run: Run) -> bool:
    return run.status != "completed" or any(result.unplayed for result in run.simulations)
