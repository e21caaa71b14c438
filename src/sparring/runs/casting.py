"""Find the models that a run will call, and say which names or keys are wrong."""

from collections.abc import Iterator

from sparring.apps.target import Target
from sparring.checks.answerers import Answerers
from sparring.checks.grading import judges_of
from sparring.domain.config.model import ModelConfig, ModelRef
from sparring.domain.errors import SetupError
from sparring.domain.simulation import Simulation
from sparring.llm.pool import ModelPool, split_name
from sparring.project.trees import Keys, Problem
from sparring.runs.plan import Plan

_ROLES = ("user", "judge", "tools")


def cast_models(
    plan: Plan, pool: ModelPool, answerers: Answerers, target: Target | None
) -> list[str]:
    """Add them to the pool, and list what is wrong. With no `target`, only judges are needed."""
    config = plan.loaded.config
    needed: set[str] = set()
    problems = []
    for entry in plan.entries:
        simulation = entry.simulation
        judges = judges_of(simulation, answerers)
        if None in judges:
            needed.add("judge")
        if judges - {None}:
            problems += entry.located(list(_pinned_problems(simulation, pool)))
        if target and _needs_a_user(simulation, target):
            needed.add("user")
        if target and target.fabricates(simulation):
            needed.add("tools")
    in_config: list[Problem] = []
    for role in _ROLES:
        ref = getattr(config.models, role)
        in_config += _problems(("models", role), ref, pool if role in needed else None)
    if target and config.app and config.app.assistant:
        in_config += _problems(("app", "assistant", "model"), config.app.assistant.model, pool)
    first_of_each = {message: (keys, message) for keys, message in reversed(in_config)}
    return plan.loaded.located([*reversed(first_of_each.values())]) + problems


def _needs_a_user(simulation: Simulation, target: Target) -> bool:
    most_turns = simulation.turn_limit if target.carries_history else 1
    return simulation.model_plays_user and len(simulation.says) < most_turns


def _pinned_problems(simulation: Simulation, pool: ModelPool) -> Iterator[Problem]:
    pinned = {
        "questions": [question.model for question in simulation.questions],
        "criteria": [criterion.model for criterion in simulation.all_criteria],
    }
    for key, models in pinned.items():
        for at, model in enumerate(models):
            if model:
                yield from _problems((key, at, "model"), model, pool)


def _problems(keys: Keys, ref: ModelRef, pool: ModelPool | None) -> list[Problem]:
    """A model that will not be called needs a right name, but no key and no extra."""
    try:
        if pool:
            pool.add(ref)
        else:
            split_name(ModelConfig(name=ref) if isinstance(ref, str) else ref)
    except SetupError as error:
        return [(keys, str(error))]
    return []
