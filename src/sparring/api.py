"""Run simulations from Python."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

import msgspec

from sparring.domain.config.model import ModelRef
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.results import Run
from sparring.domain.simulation import Tier
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.project.overlays import nested, overlay
from sparring.project.selection import Target
from sparring.runs.execution import Execution
from sparring.runs.options import EngineName, Options
from sparring.runs.plan import make_plan
from sparring.runs.resume import plan_resume
from sparring.support.loops import run_to_end

App = Callable[..., Any] | str | Mapping[str, Any]


class Arguments(TypedDict, total=False):
    """What `run` shares with `calibrate`, `prove`, `shrink` and `new`."""

    app: App
    """A function, a URL, `module:function`, or the keys of `app`."""
    models: Mapping[str, ModelRef | Mapping[str, Any]]
    project: str | Path
    """Where to start looking for `sparring.yaml`; by default the working folder."""
    concurrency: int
    variant: str
    set: Mapping[str, Any]
    """Config values by dotted key."""
    max_cost: float


class RunArguments(Arguments, total=False):
    """The keyword arguments of `run` and `arun`. Most mirror a flag of `sparring run`."""

    suite: str
    tier: Tier
    runs: int
    strict: bool
    sequential: bool
    baseline: str | Path
    resume: str
    engine: EngineName


def run(*simulations: Target | Iterable[Target], **arguments: Unpack[RunArguments]) -> Run:
    """Play simulations, given as names, files or `Simulation`s; with none, a tier or a suite.

    Raises `SetupError` before anything is sent. Call `assert_passed()` on the result to gate.
    """
    return run_to_end(arun(*simulations, **arguments))


async def arun(*simulations: Target | Iterable[Target], **arguments: Unpack[RunArguments]) -> Run:
    """As `run`, on the caller's event loop."""
    targets = [
        t for given in simulations for t in ([given] if isinstance(given, Target) else given)
    ]
    if wrong := [t for t in (*simulations, *targets) if isinstance(t, dict)]:
        raise SetupError(f"{wrong[0]!r} is not a name, a path or a `sparring.Simulation(...)`")
    if simulations and not targets:
        raise SetupError("the list of simulations is empty; name at least one")
    project, saved, options = read_arguments(arguments)
    function = app if callable(app := arguments.get("app")) else None
    is_new = arguments.get("resume") is None
    plan = make_plan(project, targets, options, function) if is_new else None
    with History(project.root if saved else None, create=True) as history:
        plan = plan or plan_resume(project, history, arguments["resume"], options, function)
        return history.with_trials(await Execution(plan, history).play())


def read_arguments(
    given: Mapping[str, Any], kind: type = RunArguments
) -> tuple[Project, bool, Options]:
    """The project, whether it has files of its own, and the run's options. None is unset."""
    known = kind.__annotations__
    for name in given.keys() - known.keys():
        raise SetupError(f"unknown argument {name!r}; {did_you_mean(name, known)}")
    arguments = {name: value for name, value in given.items() if value is not None}
    start = Path(arguments.get("project", "."))
    found = Project.nearest(start) if "app" in arguments else Project.find(start)
    overrides: dict[str, Any] = {}
    if "app" in arguments:
        overrides["app"] = _app_keys(arguments["app"])
    if "models" in arguments:
        overrides["models"] = msgspec.to_builtins(dict(arguments["models"]))
    for key, value in arguments.get("set", {}).items():
        overrides = overlay(overrides, nested(key, value))
    flags = {k: v for k, v in arguments.items() if k in Options.__struct_fields__}
    if "baseline" in flags:
        flags["baseline"] = str(flags["baseline"])
    return found or Project(start), found is not None, Options(**flags, overrides=overrides)


def _app_keys(app: App) -> dict[str, Any]:
    if callable(app):
        name = getattr(app, "__qualname__", type(app).__name__)
        return {"python": f"{getattr(app, '__module__', 'app')}:{name}"}
    if isinstance(app, str):
        return {"url" if "://" in app else "python": app}
    return dict(app)
