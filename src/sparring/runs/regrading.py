"""Put today's questions to stored or imported conversations. The result is a run like any other."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sparring.checks.answerers import Answerers
from sparring.checks.grading import Grader
from sparring.conversation.record import Played, is_cut_short, record_trial
from sparring.domain.errors import AppError, SetupError
from sparring.domain.results import Ending, Trial
from sparring.domain.simulation import Simulation
from sparring.domain.tally import Planned
from sparring.domain.transcript import OnMessage, Transcript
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
from sparring.support.secrets import MASK, Secrets
from sparring.support.trees import with_texts

Conversations = Mapping[str, Iterator[Played]]


def plan_regrade(
    project: Project, history: History, run_id: str, options: Options
) -> tuple[Plan, Engine]:
    """`history` must stay open while the run plays."""
    run = history.run(run_id)
    if not run.totals.trials:
        raise SetupError(f"run {run.id} has no trials to grade")
    problems: list[str] = []
    entries = [entry_today(project, one, problems) for one in history.planned(run.id)]
    selection = Selection(entries, f"regrade of {run.id}", problems=problems)
    plan = plan_of(project, selection, replace(options, replayable=False))
    planned, conversations = [], {}
    for one, result in zip(plan.planned, run.simulations, strict=True):
        today = one if one.path else plan.revealed(one)
        planned.append(replace(today, runs=result.totals.trials, missing=result.unplayed))
        as_played = partial(_as_played, today.simulation, plan.loaded.secrets)
        conversations[result.name] = map(as_played, history.trials(run.id, result.name))
    return replace(plan, planned=planned), partial(_open, conversations)


def plan_import(project: Project, path: Path, name: str, options: Options) -> tuple[Plan, Engine]:
    selection = replace(select(project, [name]), label=f"grade of {path.name}")
    plan = plan_of(project, selection, replace(options, replayable=False))
    if len(plan.planned) > 1:
        raise SetupError(f"--simulation {name} matches several simulations; name one")
    imported = ImportedFile(path)
    played = (Played(at, one, _imported_ending(one)) for at, one in enumerate(imported))
    planned = replace(plan.planned[0], runs=imported.rows)
    return replace(plan, planned=[planned]), partial(_open, {planned.simulation.name: played})


def _imported_ending(transcript: Transcript) -> Ending:
    """Nothing says why it ended, so it has concluded only if the app had the last word."""
    return "script done" if transcript.turns[-1].reply is None else "user done"


def _as_played(simulation: Simulation, secrets: Secrets, trial: Trial) -> Played:
    """The app's failure stays with the conversation. An old judge's does not."""
    of_a_question = any(finding.error == trial.error for finding in trial.findings)
    kept = trial.error if trial.ending == "error" or not of_a_question else None
    transcript = trial.as_transcript()
    cut_short = trial.cut_short or is_cut_short(simulation, transcript, trial.ending)
    if trial.redacted:  # where a secret cannot be put back, part of what was said is missing
        transcript = with_texts(transcript, secrets.reveal)
        cut_short |= bool(MASK.search(msgspec.json.encode(transcript).decode()))
    return Played(
        trial.index, transcript, trial.ending, cut_short, AppError(kept) if kept else None
    )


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
