"""What can be wrong with a simulation's `tools`, found before anything is sent."""

from collections.abc import Collection, Iterator

from sparring.domain.errors import did_you_mean
from sparring.domain.simulation import Simulation, ToolRules

KeyPath = tuple[str | int, ...]


def problems(
    simulation: Simulation, known: Collection[str], real: Collection[str]
) -> list[tuple[KeyPath, str]]:
    """Each mistake and its place. `known` are the app's tools, and `real` those that can run."""
    rules = simulation.tools or ToolRules()
    return [
        (("tools", key, place), problem)
        for key, place, name in _names(rules)
        if (problem := _problem(rules, key, name, known, real))
    ]


def _names(rules: ToolRules) -> Iterator[tuple[str, str | int, str]]:
    yield from (("allow", at, name) for at, name in enumerate(rules.allow or ()))
    yield from (("real", at, name) for at, name in enumerate(rules.real))
    yield from (("fixed", name, name) for name in rules.fixed)


def _problem(
    rules: ToolRules, key: str, name: str, known: Collection[str], real: Collection[str]
) -> str | None:
    if name not in known:
        return f"`{key}` names {name!r}, but there is no such tool; {did_you_mean(name, known)}"
    if rules.allow is not None and name not in rules.allow:
        return f"{name!r} is in `{key}` but not in `allow`, so it could never be called; allow it"
    if key == "real" and name in rules.fixed:
        return f"{name!r} is in both `real` and `fixed`; keep it in one"
    if key == "real" and name not in real:
        return (
            f"{name!r} is in `real` but has no real side; give it `python` or `url` "
            "in sparring.yaml, or take it out of `real`"
        )
    return None
