"""Every run, wherever it was started."""

import zlib
from dataclasses import replace
from typing import Literal, get_args

from fastapi import APIRouter, Response

from sparring.domain.results import Status
from sparring.history.queries import as_gated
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
        listed = repr([(run.id, run.status, run.totals) for run in shown.items])
        state = zlib.crc32(listed.encode()) + 1  # 0 would be left out of an address
        if state == seen:
            return Response(status_code=204)
        shown = replace(shown, items=[as_gated(history, run) for run in shown.items])
    return site.page(
        "history.html", page=shown, status=status, statuses=get_args(Status), seen=state
    )
