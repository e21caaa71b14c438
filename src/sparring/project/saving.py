"""Write simulation and suite files: whole or not at all, and never outside their folder."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from sparring.domain.errors import SetupError
from sparring.domain.simulation import Simulation
from sparring.project.documents import is_json, shown
from sparring.project.folder import Project
from sparring.support.files import replacing

_NAME = re.compile(r"\w[\w .,+()-]{0,99}(/\w[\w .,+()-]{0,99}){0,5}")


def simulation_tree(simulation: Simulation) -> dict[str, Any]:
    """The simulation as its file would have it."""
    tree: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(simulation))
    tree.pop("name", None)
    return tree


def new_path(project: Project, folder: str, name: str) -> Path:
    """Where a new file of this name goes, in `simulations` or `suites`."""
    if not _NAME.fullmatch(name):
        raise SetupError(
            f"{name!r} cannot be a name; use letters, digits and dashes, with / between folders"
        )
    taken = project.suite_paths if folder == "suites" else project.simulation_paths
    path = project.root / folder / f"{name}.yaml"
    if name in taken or path.exists():
        raise SetupError(f"{shown(taken.get(name, path))} exists already; choose another name")
    return path


def save_new(project: Project, name: str, simulation: Simulation, comment: str = "") -> Path:
    """Write a new simulation file. It overwrites nothing."""
    path = new_path(project, "simulations", name)
    write_tree(path, simulation_tree(simulation), comment)
    return path


def write_tree(path: Path, tree: Any, comment: str = "") -> None:
    """Write values as JSON or as YAML, as the path's suffix says."""
    if is_json(path):
        text = json.dumps(tree, indent=2, ensure_ascii=False) + "\n"
    else:
        text = "".join(f"# {line}\n" for line in comment.splitlines()) + as_yaml(tree)
    with replacing(path) as out:
        out.write(text.encode())


def as_yaml(tree: Any) -> str:
    from sparring.project.yaml_text import block

    return f"{block(tree)}\n"
