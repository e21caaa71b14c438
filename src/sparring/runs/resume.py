"""Plan the rest of a run that stopped, unless its files have changed since."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from sparring.domain.errors import SetupError
from sparring.domain.tally import Planned
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.project.selection import Selection
from sparring.project.simulations import Entry, read_simulation
from sparring.runs.options import Options
from sparring.runs.plan import Plan, plan_of

# How a run is paid for and spread may change. What it plays may not.
_CHANGEABLE = {"concurrency", "max_cost", "engine", "settings", "overrides", "variant", "baseline"}
_REFUSAL = "so its trials could not be counted with the earlier ones; undo that, or start a new run"


def plan_resume(
    project: Project,
    history: History,
    run_id: str,
    given: Options | None = None,
    function: Callable[..., Any] | None = None,
) -> Plan:
    run = history.run(run_id)
    if run.status == "running":
        raise SetupError(f"run {run.id} is still running; stop it with `sparring cancel {run.id}`")
    stored = history.options(run.id)
    changes = msgspec.to_builtins(given or Options())
    if fixed := [key for key in changes.keys() - _CHANGEABLE if changes[key] != stored.get(key)]:
        raise SetupError(f"--resume plays what the run had planned; leave out its {fixed[0]} flag")
    options = msgspec.convert(stored | changes, Options)
    if not options.replayable:
        raise SetupError(f"run {run.id} only graded conversations; grade them again instead")
    planned, problems = history.planned(run.id), list[str]()
    entries = [entry_today(project, one, problems) for one in planned]
    problems += [
        f"{one.path} has changed since run {run.id}, {_REFUSAL}"
        for one, entry in zip(planned, entries, strict=True)
        if entry.path and entry.fingerprint != one.fingerprint
    ]
    try:
        plan = plan_of(project, Selection(entries, run.label, problems=problems), options, function)
    except SetupError as error:
        if any(problem.startswith("--set") for problem in error.problems):
            raise SetupError(
                *error.problems, "secrets are not stored; give its --set again"
            ) from None
        raise
    if plan.stored_config != run.config:
        raise SetupError(f"the configuration has changed since run {run.id}, {_REFUSAL}")
    note = f"Resumed, keeping {run.totals.trials:,} finished trials."
    planned = [
        replace(one, simulation=entry.simulation) if entry.path else plan.revealed(one)
        for one, entry in zip(planned, entries, strict=True)
    ]
    return replace(plan, planned=planned, resumes=run.id, notes=[note])


def entry_today(project: Project, planned: Planned, problems: list[str]) -> Entry:
    """What its file says now; for an ad-hoc simulation, what history kept."""
    try:
        if planned.path:
            return read_simulation(project.root / planned.path, planned.simulation.name)
    except SetupError as error:
        problems += [f"{problem} (that run played this file)" for problem in error.problems]
    return Entry(planned.simulation)
