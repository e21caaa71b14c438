"""`calibrate`, `prove`, `shrink` and `new`, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from sparring.api import Arguments, read_arguments
from sparring.authoring import calibrate as calibrating
from sparring.authoring import drafting
from sparring.authoring import prove as proving
from sparring.authoring import shrink as shrinking
from sparring.authoring.work import OnProgress
from sparring.project.folder import Project
from sparring.project.selection import Target
from sparring.runs.options import Options
from sparring.support.loops import run_to_end


def calibrate(
    *files: str | Path,
    judges: Sequence[str] = (),
    on_progress: OnProgress | None = None,
    **arguments: Unpack[Arguments],
) -> calibrating.Calibration:
    """Measure judges against labelled rows; with no files, against the project's marks."""
    project, options = _read(arguments, needs_project=False)
    paths, names = list(map(Path, files)), [judges] if isinstance(judges, str) else judges
    return run_to_end(
        calibrating.calibrate(project, paths, names, options=options, on_progress=on_progress)
    )


def prove(
    *simulations: Target,
    model: str | None = None,
    on_progress: OnProgress | None = None,
    **arguments: Unpack[Arguments],
) -> proving.Proofs:
    """Show that each question and criterion can fail; with no names, of every simulation."""
    project, options = _read(arguments)
    return run_to_end(
        proving.prove(project, simulations, model=model, options=options, on_progress=on_progress)
    )


def shrink(
    run_id: str,
    name: str,
    *,
    trial: int | None = None,
    finding: int | None = None,
    budget: int = shrinking.BUDGET,
    repeats: int = shrinking.REPEATS,
    save: str | bool = True,
    on_progress: OnProgress | None = None,
    **arguments: Unpack[Arguments],
) -> shrinking.Shrunk:
    """Cut a failed trial to its shortest script. `trial` and `finding` count from 0."""
    project, options = _read(arguments)
    work = shrinking.shrink(
        project,
        run_id,
        name,
        trial=trial,
        finding=finding,
        budget=budget,
        repeats=repeats,
        save=save,
        options=options,
        function=app if callable(app := arguments.get("app")) else None,
        on_progress=on_progress,
    )
    return run_to_end(work)


def new(
    *sources: str | Path,
    limit: int = drafting.LIMIT,
    folder: str = drafting.FOLDER,
    model: str | None = None,
    on_progress: OnProgress | None = None,
    **arguments: Unpack[Arguments],
) -> drafting.Drafts:
    """Draft simulations from descriptions, policy or prompt files, and transcripts."""
    project, options = _read(arguments, needs_project=False)
    work = drafting.draft(
        project,
        sources,
        limit=limit,
        folder=folder,
        model=model,
        options=options,
        on_progress=on_progress,
    )
    return run_to_end(work)


def _read(arguments: Arguments, needs_project: bool = True) -> tuple[Project, Options]:
    if not needs_project and arguments.get("app") is None:
        arguments = {**arguments, "app": {}}  # with an app, even an empty one, no config is needed
    project, _, options = read_arguments(arguments, Arguments)
    return project, options
