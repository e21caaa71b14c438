"""Suites: their list, and each one's summary."""

from dataclasses import dataclass, field

from fastapi import APIRouter, Response

from sparring.domain.errors import SetupError
from sparring.domain.results import Run
from sparring.history import queries
from sparring.history.store import History, Point
from sparring.project.folder import Project
from sparring.project.selection import suite_members
from sparring.reports.caveats import caveats
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import TheSite

router = APIRouter()
_TREND = 30
_SUITES_A_PAGE = 20


@dataclass
class Listed:
    name: str
    description: str = ""
    members: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    last: Run | None = None
    caveat: str = ""


@router.get("/suites")
def suites(site: TheSite, page: PageNumber = 1) -> Response:
    project = site.project()
    shown = page_of(project.suite_paths, page, _SUITES_A_PAGE)
    listed = [_listed(project, name) for name in shown.items]
    with site.history() as history:
        runs = queries.suite_runs(history)
        for one in listed:
            if one.name in runs:
                one.last = queries.as_gated(history, history.header(runs[one.name][0]))
                one.caveat = _caveat(history, one, one.last.id)
    return site.page("suites.html", listed=listed, page=shown, any_saved=project.simulation_paths)


@router.get("/suite/{name:path}")
def suite(site: TheSite, name: str, page: PageNumber = 1, done: str = "") -> Response:
    project = site.project()
    if name not in project.suite_paths:
        project.suite(name)  # raises, with the nearest names
    listed = _listed(project, name)
    shown = page_of(listed.members, page)
    with site.history() as history:
        ids = queries.suite_runs(history).get(name, [])[:_TREND]
        runs = [queries.as_gated(history, history.header(run_id)) for run_id in ids]
        if runs:
            listed.last = history.run(runs[0].id)
            listed.caveat = _caveat(history, listed, runs[0].id)
    return site.page(
        "suite.html",
        it=listed,
        page=shown,
        results={result.name: result for result in listed.last.simulations} if listed.last else {},
        trend=[Point(r.id, r.outcome, r.totals.passed, r.totals.settled) for r in runs],
        variants=site.variants(),
        done=done,
    )


def _caveat(history: History, suite: Listed, run_id: str) -> str:
    played = {planned.simulation.name for planned in history.planned(run_id)}
    return caveats(history)(run_id) if played.issuperset(suite.members) else "added to since"


def _listed(project: Project, name: str) -> Listed:
    listed = Listed(name)
    try:
        listed.description = project.suite(name).description
        listed.members = suite_members(project, name, listed.problems)
    except SetupError as error:
        listed.problems += error.problems
    return listed
