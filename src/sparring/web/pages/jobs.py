"""Start long work, and show it until it has a page of its own."""

from fastapi import APIRouter, Request, Response

from sparring.domain.errors import SetupError
from sparring.web import addresses
from sparring.web.jobs import ItsForm
from sparring.web.site import Site, TheSite, see
from sparring.web.tasks import Play, Resume, Task

router = APIRouter()


def launch(site: Site, task: Task, form: ItsForm | None = None) -> Response:
    try:
        job = site.jobs.start(task, form)
    except SetupError as error:
        if form is None:
            raise
        return form(error.problems)
    return see(f"/jobs/{job.id}")


@router.get("/jobs/{job_id}")
def show(site: TheSite, job_id: str, request: Request) -> Response:
    job = site.jobs.get(job_id)
    news = job.news
    if "hx-request" in request.headers and (news.run or news.result or news.problems):
        return Response(headers={"HX-Refresh": "true"})
    if news.run:
        return see(addresses.run(news.run))
    job.was_read = bool(news.result or news.problems)
    if news.problems and job.form:
        return job.form(news.problems)
    kind = "run" if isinstance(job.task, Play | Resume) else type(job.task).__name__.lower()
    return site.page("job.html", job=job, news=news, kind=kind)


@router.post("/jobs/{job_id}/cancel")
def cancel(site: TheSite, job_id: str) -> Response:
    job = site.jobs.get(job_id)
    job.stop()
    return see(f"/jobs/{job.id}")
