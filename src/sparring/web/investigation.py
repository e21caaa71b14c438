"""Prove and shrink, as tasks of a worker."""

from collections.abc import Callable

import msgspec

from sparring.authoring.prove import prove
from sparring.authoring.shrink import shrink
from sparring.authoring.work import Progress
from sparring.project.folder import Project
from sparring.web.tasks import News, Prove, Shrink


async def investigate(task: Prove | Shrink, project: Project, tell: Callable[[News], None]) -> None:
    def on_progress(progress: Progress) -> None:
        tell(News(progress=(progress.done, progress.total)))

    result: object
    if isinstance(task, Prove):
        result = await prove(project, [task.name], on_progress=on_progress)
    else:
        result = await shrink(
            project, task.run, task.name, trial=task.index, on_progress=on_progress
        )
    tell(News(result=msgspec.to_builtins(result)))
