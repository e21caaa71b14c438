"""Work out what a run will play, from files and flags. Nothing is sent."""

import shlex
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from sparring.domain.base import Value
from sparring.domain.errors import SetupError
from sparring.domain.tally import Planned
from sparring.project.config import LoadedConfig, config_to_store, load_config
from sparring.project.documents import shown
from sparring.project.folder import Project
from sparring.project.selection import Selection, Target, select
from sparring.project.simulations import Entry
from sparring.runs.options import Options
from sparring.support.trees import with_texts

_NOT_PROSE = ("name", "path", "fingerprint", "tier", "handoff", "answer")


class Plan(Value, frozen=True, kw_only=True):
    project: Project
    loaded: LoadedConfig
    options: Options
    entries: list[Entry]
    planned: list[Planned]
    label: str
    notes: list[str]
    function: Callable[..., Any] | None = None
    """The app itself, when a Python caller hands it over."""
    resumes: str | None = None

    @property
    def stored_planned(self) -> list[Planned]:
        """A simulation may spell out a secret, to catch an app that leaks it."""
        secrets = self.loaded.secrets
        if not secrets.found_in(msgspec.json.encode(self.planned).decode()):
            return self.planned
        return [with_texts(one, secrets.hide, but=_NOT_PROSE) for one in self.planned]

    def revealed(self, stored: Planned) -> Planned:
        return with_texts(stored, self.loaded.secrets.reveal, but=(*_NOT_PROSE, "command"))

    @property
    def stored_config(self) -> dict[str, Any]:
        return config_to_store(self.project, self.loaded)


def make_plan(
    project: Project,
    targets: Sequence[Target] = (),
    options: Options | None = None,
    function: Callable[..., Any] | None = None,
) -> Plan:
    """Raises one `SetupError` with every problem in the config and the chosen simulations."""
    options = _checked(options or Options())
    return plan_of(
        project, select(project, targets, options.suite, options.tier), options, function
    )


def plan_of(
    project: Project,
    selection: Selection,
    options: Options,
    function: Callable[..., Any] | None = None,
) -> Plan:
    options = _checked(options)
    try:
        loaded = load_config(
            project,
            options.variant,
            options.settings,
            options.overrides,
            calls_app=options.replayable,
            elsewhere=options.engine != "local",
        )
    except SetupError as error:
        raise SetupError(*error.problems, *selection.problems) from None
    if problems := _app_problems(loaded, project, options) + selection.problems:
        raise SetupError(*problems)
    flags = loaded.secrets.hide(replay_flags(options))
    return Plan(
        project=project,
        loaded=loaded,
        options=options,
        entries=selection.entries,
        planned=[_planned(entry, project, options, flags) for entry in selection.entries],
        label=selection.label,
        notes=list(selection.notes),
        function=function,
    )


def _app_problems(loaded: LoadedConfig, project: Project, options: Options) -> list[str]:
    from sparring.apps.http.validate import problems

    app = loaded.config.app
    found = (
        problems(app, project.root)
        if app and options.replayable and options.engine == "local"
        else []
    )
    return loaded.located([(("app", *keys), message) for keys, message in found])


def _checked(options: Options) -> Options:
    try:
        return msgspec.convert(msgspec.structs.asdict(options), Options)
    except msgspec.ValidationError as error:
        raise SetupError(f"a run's option is wrong: {error}") from None


def _planned(entry: Entry, project: Project, options: Options, flags: str) -> Planned:
    path, command = None, ""
    if entry.path:
        saved = project.simulation_paths.get(entry.name) == entry.path
        path = project.relative(entry.path) if saved else str(entry.path)
        target = entry.name if saved else shown(entry.path)
        command = f"sparring run {shlex.quote(f'./{path}' if target[0] == '-' else target)}{flags}"
    return Planned(
        simulation=entry.simulation,
        runs=options.runs or entry.simulation.runs,
        fingerprint=entry.fingerprint,
        path=path,
        command=command,
        sequential=options.sequential,
    )


def replay_flags(options: Options) -> str:
    words = [word for setting in options.settings for word in ("--set", setting)]
    if options.variant:
        words += ["--variant", options.variant]
    if options.runs:
        words += ["--runs", str(options.runs)]
    return f" {shlex.join(words)}" if words else ""
