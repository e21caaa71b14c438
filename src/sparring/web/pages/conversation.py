"""One conversation, and what a person can do about its verdict: mark it, prove it, shrink it."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from sparring.authoring.marks import add_mark, can_mark, marks_of
from sparring.domain.errors import SetupError, SparringError
from sparring.history import queries
from sparring.web import addresses
from sparring.web.pages.jobs import launch
from sparring.web.pages.runs import played_in, result_in
from sparring.web.site import Posted, TheSite, see
from sparring.web.tasks import Prove, Shrink, problems_of

router = APIRouter()
_ADDRESS = "/runs/{run_id}/trial/{number}/{name:path}"
TrialNumber = Annotated[int, Path(ge=1, le=10**9)]


@router.get(_ADDRESS)
def conversation(
    site: TheSite, run_id: str, number: TrialNumber, name: str, part: str = ""
) -> Response:
    project, index = site.project(), number - 1
    with site.history() as history:
        run = history.header(run_id)
        trial, result = history.trial(run.id, name, index), result_in(history, run, name)
        if part:
            return site.page("conversation_part.html", run=run, result=result, it=trial)
        indexes = queries.trial_indexes(history, run.id, name)
        played = played_in(history, run.id, name)
    problems: tuple[str, ...] = ()
    try:
        marks = marks_of(project, run.id, name, index)
    except SparringError as error:
        marks, problems = {}, problems_of(error)
    return site.page(
        "conversation.html",
        run=run,
        result=result,
        it=trial,
        played=played,
        earlier=max((other for other in indexes if other < index), default=None),
        later=min((other for other in indexes if other > index), default=None),
        marks=marks,
        can_mark=can_mark,
        problems=problems,
        is_saved=result.path is not None and (project.root / result.path).is_file(),
    )


@router.post(_ADDRESS)
def act(site: TheSite, run_id: str, number: TrialNumber, name: str, posted: Posted) -> Response:
    project, index = site.project(), number - 1
    match posted.get("action", "").split():
        case ["shrink"]:
            return launch(site, Shrink(run_id, name, index))
        case ["prove"] if name in project.simulation_paths:
            return launch(site, Prove(name))
        case ["right" | "wrong" as said, finding] if finding.isdecimal() and len(finding) < 9:
            add_mark(project, run_id, name, index, int(finding), said == "right")
            return see(f"{addresses.trial(run_id, name, index)}#mark-{int(finding)}")
    raise SetupError(f"that cannot be done with {name!r}; it may no longer be saved")
