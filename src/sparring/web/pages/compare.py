"""Two runs side by side."""

from itertools import islice

from fastapi import APIRouter, Response

from sparring.domain.comparison import compare
from sparring.reports.comparison import worst_first
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import TheSite

router = APIRouter()
_MOST_OFFERED = 100


@router.get("/compare")
def two_runs(site: TheSite, before: str = "", after: str = "", page: PageNumber = 1) -> Response:
    with site.history() as history:
        offered = {run.id: run for run in islice(history.headers(), _MOST_OFFERED)}
        if after and not before:
            late = history.header(after)
            alike = (r for r in offered.values() if r.label == late.label and r.id != late.id)
            before = next((run.id for run in alike if run.started <= late.started), "")
        sides = [history.run(side) for side in (before, after) if side]
    offered |= {side.id: side for side in sides}
    found = compare(*sides) if len(sides) == 2 else None
    return site.page(
        "compare.html",
        offered=list(offered.values()),
        before=before and sides[0].id,
        after=after and sides[-1].id,
        found=found,
        page=page_of(worst_first(found) if found else (), page),
    )
