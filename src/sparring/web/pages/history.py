"""Every run, wherever it was started."""

import zlib
from typing import Literal, get_args

from fastapi import APIRouter, Response

from sparring.domain.results import Status
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import TheSite

router = APIRouter()
_RUNS_A_PAGE = 30


@router.get("/history")
def runs(
    site: TheSite, status: Status | Literal[""] = "", page: PageNumber = 1, seen: int | None = None
) -> Response:
    """An open page asks again each second with `seen`, and gets nothing unless there is news."""
    with site.history() as history:
        shown = page_of(history.headers(status or None), page, _RUNS_A_PAGE)
    state = zlib.crc32(repr([(run.id, run.status, run.totals) for run in shown.items]).encode()) + 1
    if state == seen:
        return Response(status_code=204)
    return site.page(
        "history.html", page=shown, status=status, statuses=get_args(Status), seen=state
    )
