"""Put today's questions to stored or imported conversations. The result is a run like any other."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sparring.checks.answerers import Answerers
from sparring.checks.grading import Grader
from sparring.conversation.record import Played, record_trial
from sparring.domain.errors import AppError, SetupError
from sparring.domain.results import Trial
from sparring.domain.tally import Planned
from sparring.domain.transcript import OnMessage
from sparring.domain.usage import Meter
from sparring.history.store import History
from sparring.llm.budget import Budget
from sparring.project.folder import Project
from sparring.project.selection import Selection, select
from sparring.runs.engines import Engine, Player
from sparring.runs.imports import ImportedFile
from sparring.runs.options import Options
from sparring.runs.plan import Plan, plan_of
from sparring.runs.resume import entry_today
from sparring.runs.stage import open_grading

Conversations = Mapping[str, Iterator[Played]]


def plan_regrade(
    project: Project, history: History, run_id: str, options: Options
) -> tuple[Plan, Engine]:
    """`history` must stay open while the run plays."""
    run = history.run(run_id)
    counts = {result.name: result.totals.trials for result in run.simulations}
    problems: list[str] = []
    stored = [one for one in history.planned(run.id) if counts[one.simulation.name]]
    if not stored:
        raise SetupError(f"run {run.id} has no trials to grade")
    entries = [entry_today(project, one, problems) for one in stored]
    notes = []
    if unplayed := sum(result.unplayed for result in run.simulations):
        notes.append(f"Run {run.id} left {unplayed:,} trials unplayed; only the others are graded.")
    selection = Selection(entries, f"regrade of {run.id}", notes, problems)
    conversations = {name: map(_as_played, history.trials(run.id, name)) for name in counts}
    return _plan(project, selection, options, counts, conversations)


def plan_import(project: Project, path: Path, name: str, options: Options) -> tuple[Plan, Engine]:
    selection = select(project, [name])
    if len(selection.entries) > 1:
        raise SetupError(f"--simulation {name} matches several simulations; name one")
    imported = ImportedFile(path)
    played = (Played(at, transcript, "user done") for at, transcript in enumerate(imported))
    names = [entry.name for entry in selection.entries]
    selection = replace(selection, label=f"grade of {path.name}")
    counts = dict.fromkeys(names, imported.rows)
    return _plan(project, selection, options, counts, dict.fromkeys(names, played))


def _plan(
    project: Project,
    selection: Selection,
    options: Options,
    counts: Mapping[str, int],
    conversations: Conversations,
) -> tuple[Plan, Engine]:
    plan = plan_of(project, selection, replace(options, replayable=False))
    planned = [replace(one, runs=counts[one.simulation.name]) for one in plan.planned]
    return replace(plan, planned=planned), partial(_open, conversations)


def _as_played(trial: Trial) -> Played:
    """The app's failure stays with the conversation. An old judge's does not."""
    of_a_question = any(finding.error == trial.error for finding in trial.findings)
    kept = trial.error if trial.ending == "error" or not of_a_question else None
    failure = AppError(kept) if kept else None
    return Played(trial.index, trial.as_transcript(), trial.ending, trial.cut_short, failure)


class _GradingPlayer:
    def __init__(self, plan: Plan, answerers: Answerers, conversations: Conversations) -> None:
        self._secrets, self._answerers = plan.loaded.secrets, answerers
        self._conversations = conversations

    @property
    def notes(self) -> list[str]:
        return self._answerers.pool.price_notes()

    async def play(self, planned: Planned, index: int) -> Trial:
        played = next(self._conversations[planned.simulation.name], None)
        if played is None:
            raise AppError("the conversations changed while they were being graded")
        meter = Meter()
        grader = Grader(planned.simulation, self._answerers, meter)
        return replace(await record_trial(played, grader, self._secrets), usage=meter.roles)


@asynccontextmanager
async def _open(
    conversations: Conversations, plan: Plan, budget: Budget, on_message: OnMessage | None
) -> AsyncIterator[Player]:
    async with open_grading(plan, budget) as answerers:
        yield _GradingPlayer(plan, answerers, conversations)
