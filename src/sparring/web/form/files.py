"""What the forms of simulations and of suites share: finding, naming and saving their files."""

import unicodedata
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, Literal

from sparring.domain.errors import SetupError, SparringError
from sparring.project.editing import (
    ChangedOnDiskError,
    create_file,
    edit_file,
    require_version,
    version_of,
)
from sparring.project.folder import Project
from sparring.project.saving import new_path
from sparring.web.form.draft import Draft
from sparring.web.form.review import Review
from sparring.web.form.texts import Typed
from sparring.web.tasks import problems_of

FileKind = Literal["simulation", "suite"]
_KEPT = "Your changes are still here: saving now makes a copy under this name"


def paths_of(project: Project, kind: FileKind) -> dict[str, Path]:
    return project.suite_paths if kind == "suite" else project.simulation_paths


def path_of(project: Project, kind: FileKind, name: str) -> Path:
    if path := paths_of(project, kind).get(name):
        return path
    raise SetupError(f"nothing is saved as {name!r}; it may have been renamed or deleted")


def opened(project: Project, kind: FileKind, name: str) -> dict[str, Typed]:
    """What ties a form to a file. Take it before reading, so that a change in between is seen."""
    version = version_of(path_of(project, kind, name))
    return {"name": [name], "editing": [name], "version": [version]}


def name_for_a_copy(project: Project, kind: FileKind, name: str) -> str:
    taken = {other.lower() for other in paths_of(project, kind)}  # some disks ignore case
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(free for free in names if free.lower() not in taken)


def check_name(project: Project, kind: FileKind, draft: Draft, found: Review) -> None:
    try:
        if not draft.text("editing"):
            new_path(project, f"{kind}s", _name(draft))
    except SetupError as error:
        found.add("name", str(error) if _name(draft) else "give it a name to save it")


def save(
    project: Project,
    kind: FileKind,
    draft: Draft,
    found: Review,
    tree_of: Callable[[str], dict[str, Any]],
) -> str | None:
    """Write `found.tree` and give its name, or leave the reasons why not in `found`.

    `tree_of` gives a saved file as this form would write it, so that only changes are written.
    """
    check_name(project, kind, draft, found)
    if found.errors:
        return None
    editing, version = draft.text("editing"), draft.text("version")
    try:
        if not editing:
            create_file(new_path(project, f"{kind}s", _name(draft)), found.tree)
            return _name(draft)
        path = require_version(paths_of(project, kind).get(editing), version)
        edit_file(path, version, tree_of(editing), found.tree)
    except ChangedOnDiskError as error:
        draft.typed |= {"editing": [], "name": [name_for_a_copy(project, kind, editing)]}
        found.add("name", f"{error}. {_KEPT}")
        found.is_conflict = True
    except SparringError as error:
        found.add("", *problems_of(error))
    return None if found.errors else editing


def _name(draft: Draft) -> str:
    return unicodedata.normalize("NFC", draft.text("name").strip())
