"""Replay shorter and shorter scripts against the app, and write the shortest that fails."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from sparring.authoring.shrink.failure import Failure, Script, find_failure
from sparring.authoring.shrink.search import Rate, Search
from sparring.authoring.work import OnProgress, Steps, each, free_name
from sparring.conversation.play import play_trial
from sparring.conversation.setup import Setup
from sparring.domain import limits
from sparring.domain.base import Value
from sparring.domain.errors import ModelRefusedError, SetupError, SparringError
from sparring.domain.simulation import Simulation
from sparring.domain.usage import Meter, Usage
from sparring.domain.wording import count, one_line
from sparring.history.store import History
from sparring.llm.budget import Budget
from sparring.project.folder import Project
from sparring.project.saving import new_path, save_new
from sparring.runs.options import Options
from sparring.runs.plan import make_plan, replay_flags
from sparring.runs.stage import open_stage
from sparring.support.trees import with_texts

BUDGET = 200
REPEATS = 10
_MASKED = "It holds a secret, shown as ${NAME}. Where its file has that too, put the value back."


class Shrunk(Value, frozen=True, kw_only=True):
    simulation: Simulation
    path: str | None
    """Its new file, from the project's folder; None when it was not saved."""
    flags: str
    """What `sparring run` needs in order to play it as it was replayed."""
    ask: str
    """The question that it breaks."""
    messages_before: int
    reproduced: int
    """Of `replays`."""
    replays: int
    conversations: int
    """All that were played."""
    budget: int
    notes: list[str]
    error: str | None
    """Why the search stopped early."""
    usage: Usage

    @property
    def exit_code(self) -> int:
        return 3 if self.error else 0


async def shrink(
    project: Project,
    run_id: str,
    name: str,
    *,
    trial: int | None = None,
    finding: int | None = None,
    budget: int = BUDGET,
    repeats: int = REPEATS,
    save: str | bool = True,
    options: Options | None = None,
    function: Callable[..., Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Shrunk:
    """`trial` and `finding` count from 0. `save` may name the new simulation.

    Raises `SparringError`, with nothing written, if there is no failure or it does not come back.
    """
    if budget < 1 or repeats < 1:
        raise SetupError("the budget and the repeats must each be at least 1")
    if isinstance(save, str):
        new_path(project, "simulations", save)
    failure = await asyncio.to_thread(_find, project, run_id, name, trial, finding)
    options = _as_it_was_played(failure, options or Options())
    secrets = make_plan(project, [failure.simulation], options, function).loaded.secrets
    failure = failure.revealed(secrets)
    plan = make_plan(project, [failure.simulation], options, function)
    async with open_stage(plan, Budget(options.max_cost)) as setup:
        replays = _Replays(failure, setup, options.concurrency, Steps(budget, on_progress))
        search = Search(replays.play, budget, repeats)
        stop = await _search(search, failure, replays)
    assert search.best
    script, rate = search.best
    simulation = replace(failure.simulation, says=script, runs=min(rate.tries, limits.RUNS))
    path = None
    if save:
        kept = failure.fit_to_save(simulation, secrets)
        name, path = _save(project, save, kept, _origin(failure, rate))
    shown = with_texts(simulation, secrets.hide, but=("tier", "handoff", "answer"))
    return Shrunk(
        simulation=replace(shown, name=name),
        path=path,
        flags=secrets.hide(replay_flags(options)),
        ask=failure.finding.ask,
        messages_before=len(failure.simulation.says),
        reproduced=rate.hits,
        replays=rate.played,
        conversations=replays.steps.done,
        budget=budget,
        notes=[*_notes(failure, search, replays), *([_MASKED] if shown != simulation else [])],
        error=stop,
        usage=replays.meter.usage(),
    )


def _save(
    project: Project, given: str | bool, simulation: Simulation, origin: str
) -> tuple[str, str]:
    """The new simulation's name and path."""
    now = Project(project.root)
    name = given if isinstance(given, str) else free_name(now, "", f"{simulation.name}-shrunk")
    return name, now.relative(save_new(now, name, simulation, origin))


def _find(
    project: Project, run_id: str, name: str, trial: int | None, finding: int | None
) -> Failure:
    with History(project.root) as history:
        return find_failure(history, run_id, name, trial, finding)


def _as_it_was_played(failure: Failure, given: Options) -> Options:
    """The run's variant and settings hold, unless others are given."""
    then = failure.options
    return replace(
        given,
        variant=given.variant or then.get("variant"),
        settings=given.settings or tuple(then.get("settings", ())),
        overrides=given.overrides or then.get("overrides", {}),
    )


class _Replays:
    def __init__(self, failure: Failure, setup: Setup, at_once: int, steps: Steps) -> None:
        self._failure, self._setup, self._at_once = failure, setup, at_once
        self.steps, self.meter = steps, Meter()
        self.errors: list[str] = []
        self.last_erred = False
        """Whether the latest batch had nothing but errors."""

    async def play(self, script: Script, times: int) -> Rate:
        simulation = replace(self._failure.simulation, says=script)
        rate = sum(await each([simulation] * times, self._once, self._at_once), Rate())
        if times:
            self.last_erred = not rate.played
        return rate

    async def _once(self, simulation: Simulation) -> Rate:
        if reason := self._setup.pool.budget.stop_reason:
            raise ModelRefusedError(reason)
        trial = await play_trial(simulation, 0, self._setup)
        self.meter.add_all(trial.usage)
        if trial.stop:
            raise ModelRefusedError(trial.error)
        hit = self._failure.shows_in(trial)
        if trial.error and not hit:
            self.errors.append(trial.error)
            self.steps.advance("error")
            return Rate()
        self.steps.advance("reproduced" if hit else "did not reproduce")
        return Rate(int(hit), 1)


async def _search(search: Search, failure: Failure, replays: _Replays) -> str | None:
    """Why it stopped early, if it did so with something to show."""
    whole = failure.simulation.says
    try:
        first = await search.run(whole, failure.finding.turn)
    except ModelRefusedError as error:
        if search.best is None or search.best[0] == whole:
            raise SparringError(f"{error}; nothing was written") from None
        return str(error)
    if replays.last_erred:
        raise SparringError(f"the replays erred, so nothing was written: {replays.errors[-1]}")
    if search.best is None:
        raise SparringError(
            f'the failure of "{failure.finding.ask}" did not come back in '
            f"{count(first.played, 'replay')} of the whole conversation, so nothing was written; "
            "if it is rare, raise --repeats"
        )
    return None


def _notes(failure: Failure, search: Search, replays: _Replays) -> Iterator[str]:
    if not search.minimal:
        yield "The search did not finish, so a shorter script may exist."
    if replays.errors:
        yield f"{count(len(replays.errors), 'replay')} erred, the last with: {replays.errors[-1]}"
    if not failure.on_evidence:
        yield "It fails by leaving something out, so check that the script still calls for it."


def _origin(failure: Failure, rate: Rate) -> str:
    return one_line(
        f"Shrunk from trial {failure.trial + 1} of {failure.simulation.name} in run {failure.run}; "
        f"it failed in {rate.hits} of {count(rate.played, 'replay')}.",
        400,
    )
