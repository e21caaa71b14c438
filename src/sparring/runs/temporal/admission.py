"""A worker plans a run from its own files, and refuses one that they would not play the same."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from sparring import __version__
from sparring.domain.errors import SetupError
from sparring.project.config import LoadedConfig, load_config
from sparring.project.environment import REFERENCE
from sparring.project.folder import Project
from sparring.project.overlays import overlay
from sparring.project.selection import Selection
from sparring.project.simulations import Entry
from sparring.runs.options import Options
from sparring.runs.plan import Plan, plan_of
from sparring.runs.temporal.likeness import digests, functions_of, named_in, unexpanded
from sparring.runs.temporal.messages import Invitation

_UPDATE = "give the worker the same files as the run"


class Admission:
    def __init__(self, project: Project, settings: tuple[str, ...]) -> None:
        self._root, self._settings = project.root, settings
        self._imported: dict[str, str] = {}

    def plan(self, invitation: Invitation) -> Plan:
        """Raises `SetupError`, and does so before any of the project's code has run."""
        if invitation.version != __version__:
            raise SetupError(
                f"the worker has Sparring {__version__} and the run has {invitation.version}; "
                "install the same version"
            )
        project, problems = Project(self._root), list[str]()
        options = Options(
            variant=invitation.variant,
            settings=(*invitation.settings, *self._settings),
            overrides=invitation.overrides,
            max_cost=invitation.max_cost,
        )
        loaded = load_config(project, options.variant, options.settings, options.overrides)
        if unnamed := list(self._unnamed(project, loaded, invitation)):
            raise SetupError(*map(loaded.secrets.hide, unnamed))
        entries = [*_saved(project, invitation, problems), *map(Entry, invitation.unsaved)]
        mine = digests(loaded, project.root, (entry.simulation for entry in entries))
        problems += _differences(mine, invitation.digests)
        if problems := problems or list(self._outdated(mine)):
            raise SetupError(*map(loaded.secrets.hide, problems))
        return plan_of(project, Selection(entries, invitation.label), options)

    def _unnamed(
        self, project: Project, loaded: LoadedConfig, invitation: Invitation
    ) -> Iterator[str]:
        """A run may choose among the project's code, files and secrets, but not add to them."""
        own = unexpanded(
            load_config(project, None, self._settings, calls_app=False, elsewhere=True)
        )
        tops = own["variants"].values() if isinstance(own.get("variants"), dict) else ()
        variants = [overlay(own, top) for top in tops if isinstance(top, dict)]
        allowed = {power for tree in (own, *variants) for power in _powers(tree)}
        wanted = _powers(unexpanded(loaded))
        if functions := {f for f in functions_of(invitation.unsaved) if ":" in f}:
            saved = project.simulations(project.simulation_paths, [])
            wanted |= {f"fn {f}" for f in functions - functions_of(e.simulation for e in saved)}
        for power in sorted(wanted - allowed):
            yield (
                f"the run asks for {power}, which the worker's own project does not name; "
                "add it to the project's files, as a variant or a simulation"
            )

    def _outdated(self, mine: dict[str, str]) -> Iterator[str]:
        """Python keeps a module as it first read it, whatever the file says now."""
        modules = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        for name, digest in mine.items():
            if str(self._root / name) not in modules:
                self._imported[name] = digest
            elif self._imported.setdefault(name, digest) != digest:
                yield f"{name} has changed since the worker imported it; restart the worker"


def _powers(tree: dict[str, Any]) -> set[str]:
    in_force = json.dumps({key: item for key, item in tree.items() if key != "variants"})
    named = {
        f"{key} {value if isinstance(value, str) else json.dumps(value, sort_keys=True)}"
        for key, value in named_in(tree.get("app"))
    }
    return named | {reference[0] for reference in REFERENCE.finditer(in_force)}


def _saved(project: Project, invitation: Invitation, problems: list[str]) -> Iterator[Entry]:
    paths = project.simulation_paths
    for name in sorted(invitation.saved.keys() - paths.keys()):
        problems.append(f"the simulation {name!r} is missing on the worker; {_UPDATE}")
    for entry in project.simulations(filter(paths.__contains__, invitation.saved), problems):
        if entry.fingerprint != invitation.saved[entry.name]:
            problems.append(f"{project.relative(paths[entry.name])} differs; {_UPDATE}")
        yield entry


def _differences(mine: dict[str, str], theirs: dict[str, str]) -> Iterator[str]:
    for name in sorted(mine.keys() | theirs.keys()):
        if name not in mine:
            yield f"{name} differs: it is missing on the worker; {_UPDATE}"
        elif mine[name] != theirs.get(name):
            yield f"{name} differs; {_UPDATE}"
