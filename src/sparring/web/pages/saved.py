"""The saved simulations: their list, each one's page, and deleting one."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Response

from sparring.domain.errors import SetupError
from sparring.domain.sentences import fold
from sparring.history import queries
from sparring.history.store import History, Point
from sparring.project.editing import require_version, version_of
from sparring.project.folder import Project
from sparring.web import addresses, catalog
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import Posted, TheSite, see

router = APIRouter()
_SMALL_TREND, _LARGE_TREND = 10, 30
_GROUPS = {"passed": "passed", "failed": "failed", None: "never run"}


@dataclass(frozen=True)
class Listed:
    row: catalog.Row
    trend: list[Point]
    is_edited: bool
    """Its last result is of an earlier version, so says nothing about this one."""


@router.get("/")
def saved(site: TheSite, q: str = "", show: str = "", page: PageNumber = 1) -> Response:
    rows = site.catalog.rows(site.project())
    with site.history() as history:
        found = matching(history, rows, q)
        shown = page_of((row for row, group in found if show in ("", group)), page)
        listed = [_listed(history, row, _SMALL_TREND) for row in shown.items]
    return site.page(
        "saved.html",
        total=len(rows),
        groups=Counter(group for _, group in found),
        listed=listed,
        page=shown,
        q=q,
        show=show,
        variants=site.variants(),
    )


def matching(history: History, rows: list[catalog.Row], q: str) -> list[tuple[catalog.Row, str]]:
    """The rows that a search finds, each with the group that its last result puts it in."""
    wanted = fold(q).split()
    rows = [row for row in rows if row.has(wanted)]
    last = queries.last_outcomes(history, (row.name for row in rows if row.simulation))
    return [
        (row, _GROUPS.get(last[row.name], "unchecked") if row.simulation else "broken")
        for row in rows
    ]


@router.get("/simulation/{name:path}")
def simulation(site: TheSite, name: str, done: str = "") -> Response:
    project = site.project()
    path = _path(project, "simulation", name)
    with site.history() as history:
        listed = _listed(history, catalog.read(project, name), _LARGE_TREND)
    return site.page(
        "simulation_page.html",
        it=listed,
        path=project.relative(path),
        done=done,
        variants=site.variants(),
    )


@router.get("/delete/{kind}/{name:path}")
def confirm_deletion(site: TheSite, kind: str, name: str) -> Response:
    project = site.project()
    path = _path(project, kind, name)
    suites = []
    for suite in project.suite_paths if kind == "simulation" else ():
        with suppress(SetupError):
            suites += [suite] if name in project.suite(suite).simulations else []
    version = version_of(path)
    return site.page(
        "delete.html",
        kind=kind,
        name=name,
        path=project.relative(path),
        version=version,
        suites=suites,
    )


@router.post("/delete/{kind}/{name:path}")
def delete(site: TheSite, kind: str, name: str, posted: Posted) -> Response:
    with site.writing:
        path = require_version(_path(site.project(), kind, name), posted.get("version", ""))
        try:
            path.unlink()
        except OSError as error:
            raise SetupError(f"cannot delete {name}: {error.strerror}") from None
    return see(addresses.at("/suites" if kind == "suite" else "/"))


def _path(project: Project, kind: str, name: str) -> Path:
    paths = project.suite_paths if kind == "suite" else project.simulation_paths
    if name not in paths:
        raise SetupError(f"nothing is saved as {name!r}; it may have been renamed or deleted")
    return paths[name]


def _listed(history: History, row: catalog.Row, most: int) -> Listed:
    trend = history.trend(row.name, most) if row.simulation else []
    last = queries.result_of(history, trend[0].run, row.name) if trend else None
    return Listed(row, trend, last is not None and last.fingerprint != row.fingerprint)
