"""The project's simulations, each read again only when its file changes."""

import time
from dataclasses import dataclass
from pathlib import Path

from sparring.domain.errors import SetupError
from sparring.domain.sentences import fold
from sparring.domain.simulation import Simulation, Tier
from sparring.project.folder import Project
from sparring.project.tiers import tier_of

_COARSEST_CLOCK_SECONDS = 2


@dataclass(frozen=True)
class Row:
    name: str
    simulation: Simulation | None = None
    """None when the file is broken."""
    problems: tuple[str, ...] = ()
    tier: Tier | None = None
    fingerprint: str = ""
    searchable: str = ""

    def has(self, words: list[str]) -> bool:
        return all(word in self.searchable for word in words)


class Catalog:
    def __init__(self) -> None:
        self._known: dict[str, tuple[object, Row]] = {}

    def rows(self, project: Project) -> list[Row]:
        known = {}
        for name, path in project.simulation_paths.items():
            stamp, (last_stamp, row) = _stamp(path), self._known.get(name, (None, None))
            known[name] = (
                stamp,
                row if row and stamp and stamp == last_stamp else read(project, name),
            )
        self._known = dict(known)
        return [row for _, row in known.values()]


def read(project: Project, name: str) -> Row:
    try:
        entry = project.simulation(name)
    except SetupError as error:
        return Row(name, problems=error.problems, searchable=fold(name))
    it = entry.simulation
    checks = [*(c.text for c in it.all_criteria), *(question.ask for question in it.questions)]
    text = "\n".join([name, it.who, it.persona, it.goal, *it.says, *checks, tier_of(it)])
    return Row(name, it, (), tier_of(it), entry.fingerprint, fold(text))


def _stamp(path: Path) -> object:
    try:
        stat = path.stat()
    except OSError:
        return None
    # A file this new could change again within one tick of the disk's clock.
    is_settled = abs(time.time() - stat.st_mtime) > _COARSEST_CLOCK_SECONDS
    return path, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, is_settled
