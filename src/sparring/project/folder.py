"""A project's folder: where its config, simulations and suites are."""

import os
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from sparring.domain.config.root import Suite
from sparring.domain.errors import SetupError, did_you_mean
from sparring.project.documents import SUFFIXES, located, read_document, shown
from sparring.project.shapes import shape
from sparring.project.simulations import Entry, read_simulation
from sparring.project.trees import Problem

CORTAD_CONFIG = "cortad.json"
_CONFIGS = tuple(f"sparring{suffix}" for suffix in SUFFIXES)


class Project:
    """A view of the folder at one moment. Make a new one to see later changes."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        if project := cls.nearest(start):
            return project
        raise SetupError(
            f"no sparring.yaml or cortad.json in {start or Path.cwd()} or above it; "
            "run `sparring init` to make one, or `sparring demo` to see an example"
        )

    @classmethod
    def nearest(cls, start: Path | None = None) -> "Project | None":
        start = (start or Path.cwd()).absolute()
        for folder in (start, *start.parents):
            if any((folder / name).is_file() for name in (*_CONFIGS, CORTAD_CONFIG)):
                return cls(folder)
        return None

    @property
    def config_path(self) -> Path | None:
        found = [self.root / name for name in _CONFIGS if (self.root / name).is_file()]
        if len(found) > 1:
            raise SetupError(f"{' and '.join(map(shown, found))} are both configs; keep one")
        return found[0] if found else None

    @property
    def cortad_path(self) -> Path | None:
        path = self.root / CORTAD_CONFIG
        return path if path.is_file() else None

    @property
    def simulation_folders(self) -> tuple[Path, ...]:
        return self.root / "simulations", self.root / "cortad" / "simulations"

    @cached_property
    def simulation_paths(self) -> dict[str, Path]:
        return _named_files(*self.simulation_folders)

    @cached_property
    def suite_paths(self) -> dict[str, Path]:
        return _named_files(self.root / "suites")

    def reads(self, path: Path) -> bool:
        """Whether a file at this path would be taken for a config, a simulation or a suite."""
        path, root = path.resolve(), self.root.resolve()
        if path.parent == root and path.name in (*_CONFIGS, CORTAD_CONFIG, ".env"):
            return True
        folders = (*self.simulation_folders, root / "suites")
        return path.suffix in SUFFIXES and any(path.is_relative_to(f.resolve()) for f in folders)

    def relative(self, path: Path) -> str:
        """The path of one of the project's own files, the same on every machine."""
        return os.fsencode("/".join(path.parts[len(self.root.parts) :])).decode(errors="replace")

    def simulation(self, name: str) -> Entry:
        paths = self.simulation_paths
        if name not in paths:
            raise SetupError(f"no simulation is named {name!r}; {did_you_mean(name, paths)}")
        return read_simulation(paths[name], name)

    def simulations(self, names: Iterable[str], problems: list[str]) -> list[Entry]:
        """Those that can be read. What is wrong with the others is added to `problems`."""
        entries = []
        for name in names:
            try:
                entries.append(self.simulation(name))
            except SetupError as error:
                problems += error.problems
        return entries

    def suite(self, name: str) -> Suite:
        paths = self.suite_paths
        if name not in paths:
            raise SetupError(f"no suite is named {name!r}; {did_you_mean(name, paths)}")
        problems: list[Problem] = []
        suite = shape(Suite, read_document(paths[name]) or {}, problems)
        if problems:
            raise SetupError(*located(paths[name], name, problems))
        return suite


def _named_files(*folders: Path) -> dict[str, Path]:
    """Files by their path without extension, in order of name. Hidden ones are left out."""
    paths: dict[str, Path] = {}
    for top in folders:
        for folder, subfolders, files in os.walk(top, followlinks=True):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            parent = Path(folder)
            prefix = "".join(f"{part}/" for part in parent.relative_to(top).parts)
            for file in files:
                if file.startswith(".") or not file.lower().endswith(SUFFIXES):
                    continue
                # macOS may store `café` decomposed; its name and tier must not depend on that.
                stem = os.fsencode(prefix + file.rpartition(".")[0]).decode(errors="replace")
                name = unicodedata.normalize("NFC", stem)
                if name in paths:
                    raise SetupError(
                        f"{shown(paths[name])} and {shown(parent / file)} "
                        f"are both named {name!r}; rename one"
                    )
                paths[name] = parent / file
    return dict(sorted(paths.items()))
