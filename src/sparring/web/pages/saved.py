"""The saved simulations: their list, each one's page, and deleting one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Response

from sparring.domain.errors import SetupError
from sparring.domain.sentences import fold
from sparring.history import queries
from sparring.history.store import History, Point
from sparring.project.editing import require_version, version_of
from sparring.reports.caveats import caveats
from sparring.web import catalog
from sparring.web.form.files import FileKind, path_of
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import Posted, TheSite, see

router = APIRouter()
_SMALL_TREND, _LARGE_TREND, _RECENT = 10, 30, 8
_GROUPS = {"passed": "passed", "failed": "failed", None: "never run"}


@dataclass(frozen=True)
class Listed:
    row: catalog.Row
    trend: list[Point]
    caveat: str
    """Why its last result may not hold for this file and this app."""


@router.get("/")
def saved(site: TheSite, q: str = "", show: str = "", page: PageNumber = 1) -> Response:
    rows = site.catalog.rows(site.project())
    with site.history() as history:
        found = matching(history, rows, q)
        shown = page_of((row for row, group in found if show in ("", group)), page)
        listed = list(_listed(history, shown.items, _SMALL_TREND))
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
    path = path_of(project, "simulation", name)
    with site.history() as history:
        [listed] = _listed(history, [catalog.read(project, name)], _LARGE_TREND)
        caveat_of = caveats(history)
        recent = [(point, caveat_of(point.run)) for point in listed.trend[:_RECENT]]
    return site.page(
        "simulation_page.html",
        it=listed,
        recent=recent,
        path=project.relative(path),
        done=done,
        variants=site.variants(),
    )


@router.get("/delete/{kind}/{name:path}")
def confirm_deletion(site: TheSite, kind: FileKind, name: str) -> Response:
    project = site.project()
    path = path_of(project, kind, name)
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
def delete(site: TheSite, kind: FileKind, name: str, posted: Posted) -> Response:
    with site.writing:
        path = require_version(path_of(site.project(), kind, name), posted.get("version", ""))
        try:
            path.unlink()
        except OSError as error:
            raise SetupError(f"cannot delete {name}: {error.strerror}") from None
    return see("/suites" if kind == "suite" else "/")


def _listed(history: History, rows: list[catalog.Row], most: int) -> Iterator[Listed]:
    caveat_of = caveats(history)
    for row in rows:
        trend = history.trend(row.name, most) if row.simulation else []
        last = queries.result_of(history, trend[0].run, row.name) if trend else None
        if last and last.fingerprint != row.fingerprint:
            yield Listed(row, trend, "edited since")
        else:
            yield Listed(row, trend, caveat_of(trend[0].run) if trend else "")
