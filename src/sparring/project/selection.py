"""Choose the simulations of a run: by name, file, glob, suite or tier."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from sparring.domain.base import Value
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.simulation import Simulation, Tier
from sparring.project.documents import SUFFIXES, place
from sparring.project.folder import Project
from sparring.project.simulations import Entry, checked_simulation, read_simulation
from sparring.project.tiers import FLAGS, TIERS, tier_of

Target = str | Path | Simulation


class Selection(Value, frozen=True):
    entries: list[Entry]
    label: str
    notes: list[str] = []
    problems: list[str] = []
    """Kept rather than raised, so that they are listed together with the config's."""


def select(
    project: Project, targets: Sequence[Target] = (), suite: str | None = None, tier: Tier = "smoke"
) -> Selection:
    """What is named runs whatever its tier. With nothing named, the tier chooses."""
    problems: list[str] = []
    if not targets and suite is None:
        entries = project.simulations(project.simulation_paths, problems)
        if not entries and not problems:
            problems.append(
                f"no simulations in {project.root / 'simulations'}; add a YAML file there, "
                'or try one message with `sparring try "hello" --contains hello`'
            )
        return replace(by_tier(entries, tier), problems=problems)
    names = suite_members(project, suite, problems) if suite is not None else []
    loose: list[Entry] = []
    for at, target in enumerate(targets):
        try:
            if isinstance(target, Simulation):
                loose.append(checked_simulation(target, f"simulation-{at + 1}"))
            elif found := matching(project, str(target)) or _under(project, Path(target)):
                names += found
            else:
                loose.append(_outside(project, Path(target)))
        except SetupError as error:
            problems += error.problems
    entries = project.simulations(dict.fromkeys(names), problems) + loose
    for name, count in Counter(entry.name for entry in entries).items():
        if count > 1:
            problems.append(f"{count} simulations are named {name!r}; rename one")
    return Selection(entries, _label(entries, suite), problems=problems)


def selection_of(entries: list[Entry]) -> Selection:
    return Selection(entries, _label(entries, None))


def suite_members(project: Project, suite: str, problems: list[str]) -> list[str]:
    names = []
    for at, pattern in enumerate(project.suite(suite).simulations):
        found = matching(project, pattern) or _under(project, project.root / pattern)
        if not found:
            problems.append(
                f"{place(project.suite_paths[suite], ('simulations', at))}: {pattern!r} matches "
                f"no simulation; {did_you_mean(pattern, project.simulation_paths)}"
            )
        names += found
    return list(dict.fromkeys(names))


def matching(project: Project, pattern: str) -> list[str]:
    """The simulations that a name, a glob or a folder's name stands for."""
    pattern = unicodedata.normalize("NFC", pattern)
    names = project.simulation_paths
    if pattern in names:
        return [pattern]
    if pattern.lower().endswith(SUFFIXES):
        pattern = pattern.rpartition(".")[0]
    folder = f"{pattern.rstrip('/')}/"
    return [name for name in names if fnmatchcase(name, pattern) or name.startswith(folder)]


def _under(project: Project, path: Path) -> list[str]:
    if not path.exists():
        return []
    wanted = path.resolve()
    paths = project.simulation_paths.items()
    if wanted.is_file():
        return [name for name, file in paths if file.name == path.name and file.samefile(wanted)]
    return [name for name, file in paths if file.resolve().is_relative_to(wanted)]


def _outside(project: Project, path: Path) -> Entry:
    if not path.is_file():
        cure = did_you_mean(str(path), project.simulation_paths)
        raise SetupError(f"no simulation or file is named {str(path)!r}; {cure}")
    return read_simulation(path.absolute(), path.stem)


def _label(entries: list[Entry], suite: str | None) -> str:
    if suite is not None:
        return f"suite {suite}"
    if all(entry.path is None for entry in entries):
        return "ad hoc"
    more = f" and {len(entries) - 3} more" if len(entries) > 3 else ""
    return ", ".join(entry.name for entry in entries[:3]) + more


def by_tier(entries: list[Entry], asked: Tier, flag: str = "--") -> Selection:
    """`flag` starts the names of the flags that would include the rest."""
    ranks = [TIERS.index(tier_of(entry.simulation)) for entry in entries]
    reach = max(TIERS.index(asked), min(ranks, default=0))
    notes = []
    if TIERS[reach] != asked:
        notes.append(f"The {asked} tier is empty, so this run widens to {TIERS[reach]}.")
    left_out = Counter(TIERS[rank] for rank in ranks if rank > reach)
    if left_out:
        ways = ", ".join(
            f"{left_out[t]} {t} (add {flag}{FLAGS[t]})" for t in TIERS if t in left_out
        )
        notes.append(f"Left out {left_out.total()} of {len(entries)} simulations: {ways}.")
    chosen = [entry for entry, rank in zip(entries, ranks, strict=True) if rank <= reach]
    return Selection(chosen, f"{TIERS[reach]} tier", notes)
