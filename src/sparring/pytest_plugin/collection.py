"""Collect a project's simulation files, and leave out those beyond the chosen tier."""

from collections.abc import Generator
from pathlib import Path

import pytest

from sparring.domain.errors import SetupError
from sparring.domain.simulation import Tier
from sparring.project.folder import Project
from sparring.project.selection import by_tier
from sparring.pytest_plugin.items import SharedRun, SimulationFile, SimulationItem


class Collector:
    def __init__(self, config: pytest.Config) -> None:
        here = config.invocation_params.dir
        given = [here / argument.partition("::")[0] for argument in config.args]
        try:
            found = (project for path in given if (project := Project.nearest(path)))
            project = next(found, None) or Project.find(here)
            self._names = {path: name for name, path in project.simulation_paths.items()}
        except SetupError as error:
            raise pytest.UsageError(str(error)) from None
        self._asked_for = set(given)
        self._run = SharedRun(project, config)
        self._notes: list[str] = []
        if config.args_source != config.ArgsSource.ARGS:  # `testpaths` would pass them over
            config.args += [
                str(folder)
                for folder in project.simulation_folders
                if folder.is_dir() and not any(map(folder.is_relative_to, given))
            ]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path not in self._names:
            return None
        name = self._names[file_path]
        return SimulationFile.from_parent(parent, path=file_path, simulation=name, run=self._run)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield  # `-k` chooses first, so that a name in a later tier still finds its simulation
        tiered = [
            i for i in items if isinstance(i, SimulationItem) and i.path not in self._asked_for
        ]
        selection = by_tier([item.entry for item in tiered], _tier(config), flag="--sparring-")
        chosen = {entry.name for entry in selection.entries}
        left_out = {item for item in tiered if item.name not in chosen}
        self._notes = selection.notes
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in (*self._notes, *self._run.notes):
            terminalreporter.write_line(f"sparring: {line}")


def _tier(config: pytest.Config) -> Tier:
    if config.getoption("sparring_full"):
        return "full"
    return "standard" if config.getoption("sparring_all") else "smoke"
