"""Start, follow, cancel and resume a run, and look into one of its simulations."""

from contextlib import suppress
from typing import Any

import msgspec
from fastapi import APIRouter, Response
from msgspec.structs import replace

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.domain.results import Run, SimulationResult
from sparring.domain.simulation import Simulation
from sparring.domain.wording import count, one_line
from sparring.history import queries
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.reports import gating
from sparring.runs.options import Options
from sparring.web import addresses, charts
from sparring.web.form.files import path_of
from sparring.web.pages.jobs import launch
from sparring.web.pages.saved import matching
from sparring.web.paging import PAGE_SIZE, Page, PageNumber, page_of
from sparring.web.site import Posted, TheSite, see
from sparring.web.tasks import Play, Resume

router = APIRouter()
_MOST_CELLS = 1000


@router.post("/runs")
def start(site: TheSite, posted: Posted) -> Response:
    project, suite = site.project(), posted.get("suite") or None
    names, notes = posted.getlist("only") or posted.getlist("names"), []
    if "all" in posted:
        with site.history() as history:
            found = matching(history, site.catalog.rows(project), posted.get("q", ""))
        show = posted.get("show", "")
        rows = [row for row, group in found if show in ("", group)]
        names = [row.name for row in rows if row.simulation]
        if broken := [row.name for row in rows if not row.simulation]:
            listed = one_line(", ".join(broken))
            notes = [f"Left out {count(len(broken), 'broken file')}, to be repaired: {listed}."]
    if not names and not suite:
        raise SetupError("nothing was selected; tick the simulations to run")
    _require_saved(project, names)
    runs = posted.get("runs", "").strip()
    if runs and not (runs.isdecimal() and len(runs) < 9 and 1 <= int(runs) <= limits.RUNS):
        raise SetupError(f"the number of runs must be from 1 to {limits.RUNS}")
    variant = posted.get("variant") or None
    options = Options(suite=suite, runs=int(runs or 0) or None, variant=variant)
    return launch(site, Play(names, options=options, notes=notes))


@router.get("/runs/{run_id}")
def run(
    site: TheSite, run_id: str, page: PageNumber = 1, part: str = "", seen: str = ""
) -> Response:
    with site.history() as history:
        header = history.header(run_id)
        if seen and header.status != "running":
            return Response(headers={"HX-Refresh": "true"})
        if seen == f"n{header.totals.trials}":
            return Response(status_code=204)
        whole = history.run(header.id)
        is_going = whole.status == "running"
        shown = page_of(whole.simulations if is_going else gating.worst_first(whole), page)
        if part:
            return site.page("run_part.html", run=whole, page=shown)
        options = _options(history, whole.id)
        only = whole.simulations[0] if len(whole.simulations) == 1 else None
        return site.page(
            "run.html",
            run=whole,
            page=shown,
            only=only and _detail(history, whole.id, only, 1),
            warnings=[] if is_going else gating.warnings(whole),
            options=options,
            can_repeat=_can_repeat(whole, options),
        )


@router.post("/runs/{run_id}/cancel")
def cancel(site: TheSite, run_id: str) -> Response:
    with site.history() as history, suppress(SetupError):  # it may have just ended by itself
        history.ask_to_stop(run_id)
    return see(addresses.run(run_id))


@router.post("/runs/{run_id}/resume")
def resume(site: TheSite, run_id: str) -> Response:
    return launch(site, Resume(run_id))


@router.post("/runs/{run_id}/again")
def again(site: TheSite, run_id: str) -> Response:
    """With the same options, and the files as they are now."""
    with site.history() as history:
        earlier = history.run(run_id)
        options = replace(_options(history, earlier.id), baseline=None)
    if not _can_repeat(earlier, options):
        raise SetupError(f"run {earlier.id} cannot be repeated from here")
    names = [] if options.suite else [result.name for result in earlier.simulations]
    _require_saved(site.project(), names)
    return launch(site, Play(names, options=options))


@router.get("/runs/{run_id}/simulation/{name:path}")
def result(site: TheSite, run_id: str, name: str, page: PageNumber = 1, part: str = "") -> Response:
    with site.history() as history:
        header = history.header(run_id)
        detail = _detail(history, header.id, result_in(history, header, name), page)
    return site.page("result_part.html" if part else "result.html", run=header, detail=detail)


def result_in(history: History, run: Run, name: str) -> SimulationResult:
    if found := queries.result_of(history, run.id, name):
        return found
    for unplayed in history.run(run.id).simulations:
        if unplayed.name == name:
            return unplayed
    raise SetupError(f"run {run.id} did not play {name!r}")


def played_in(history: History, run_id: str, name: str) -> Simulation:
    for planned in history.planned(run_id):
        if planned.simulation.name == name:
            return planned.simulation
    raise SetupError(f"run {run_id} did not play {name!r}")


def _require_saved(project: Project, names: list[str]) -> None:
    """A run would also take the path of any file."""
    for name in names:
        path_of(project, "simulation", name)


def _options(history: History, run_id: str) -> Options:
    return msgspec.convert(history.options(run_id), Options)


def _can_repeat(run: Run, options: Options) -> bool:
    is_changed = options.settings or options.overrides
    return options.replayable and not is_changed and all(r.path for r in run.simulations)


def _detail(history: History, run_id: str, result: SimulationResult, number: int) -> dict[str, Any]:
    size = min(PAGE_SIZE // 2, max(5, _MOST_CELLS // max(1, len(result.questions))))
    trials = queries.trials_from(history, run_id, result.name, (number - 1) * size, size + 1)
    page = Page(trials[:size], number, len(trials) > size)
    return {"result": result, "page": page, "grid": charts.grid(result.questions, page.items)}
