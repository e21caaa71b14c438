"""Every run, wherever it was started."""

import zlib
from dataclasses import replace
from typing import Literal, get_args

from fastapi import APIRouter, Response

from sparring.domain.results import Status
from sparring.history.queries import as_gated
from sparring.web import words
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import TheSite

router = APIRouter()
_RUNS_A_PAGE = 30


@router.get("/history")
def runs(
    site: TheSite, status: Status | Literal[""] = "", page: PageNumber = 1, seen: int | None = None
) -> Response:
    """An open page keeps asking with `seen`, and gets nothing unless there is news."""
    unlisted = site.jobs.without_a_run() if page == 1 and not status else []
    jobs = [(job, stage) for job in unlisted if (stage := words.stage(job))]
    with site.history() as history:
        shown = page_of(history.headers(status or None), page, _RUNS_A_PAGE)
        listed = repr([(run.id, run.status, run.totals) for run in shown.items])
        stages = repr([(job.id, stage) for job, stage in jobs])
        state = zlib.crc32(f"{listed}{stages}".encode()) + 1  # 0 would be left out of an address
        if state == seen:
            return Response(status_code=204)
        shown = replace(shown, items=[as_gated(history, run) for run in shown.items])
    return site.page(
        "history.html", page=shown, jobs=jobs, status=status, statuses=get_args(Status), seen=state
    )
