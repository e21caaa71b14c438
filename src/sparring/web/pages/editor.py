"""Write, edit, duplicate and try out a simulation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from sparring.domain.errors import SetupError
from sparring.project.folder import Project
from sparring.reports.phrases import sentence
from sparring.web import addresses, catalog
from sparring.web.form import fields, files, kinds
from sparring.web.form.draft import Check, Draft
from sparring.web.form.known import Known
from sparring.web.form.review import UNNAMED, Review, review
from sparring.web.form.tryout import Tryout
from sparring.web.pages.jobs import launch
from sparring.web.pages.runs import played_in
from sparring.web.site import Posted, Site, TheSite, see
from sparring.web.tasks import Play

router = APIRouter()


@router.get("/new")
def new(site: TheSite, copy: str = "", run: str = "") -> Response:
    """Blank, or filled from a saved simulation, or from one as it was played in a run."""
    if not copy:
        return _form(site, Draft())
    if (job := site.jobs.playing(run)) and job.form:
        return job.form(())  # as it was typed, and still tied to the file that it was editing
    project = site.project()
    draft = _as_played(site, run, copy) if run else Draft.of(project.simulation(copy).simulation)
    is_unnamed = run and copy == UNNAMED
    draft.typed["name"] = [] if is_unnamed else [files.name_for_a_copy(project, "simulation", copy)]
    return _form(site, draft)


@router.get("/edit/{name:path}")
def edit(site: TheSite, name: str) -> Response:
    project = site.project()
    opened = files.opened(project, "simulation", name)
    if not (simulation := catalog.read(project, name).simulation):
        return see(addresses.repair("simulation", name))
    draft = Draft.of(simulation)
    draft.typed |= opened
    return _form(site, draft, review(draft, Known(site)))


@router.get("/form/check")
def add_check(site: TheSite, kind: str, answer: str = "yes") -> Response:
    if kind not in kinds.KINDS:
        raise SetupError(f"there is no kind of criterion called {kind!r}")
    check = Check(kind)
    draft = Draft({f"{check.prefix}answer": [answer]}, [check])
    return site.page("check.html", check=check, draft=draft, found=Review())


@router.post("/form/notes")
def notes(site: TheSite, posted: Posted) -> Response:
    """What is wrong so far, leaving out fields that the person has not come to yet."""
    draft, known = Draft.posted(posted.multi_items()), Known(site)
    found = review(draft, known)
    files.check_name(known.project, "simulation", draft, found)
    return JSONResponse(
        {
            kind: {
                name: [*map(sentence, texts)]
                for name, texts in notes.items()
                if not draft.is_blank(name)
            }
            for kind, notes in (("error", found.errors), ("advice", found.advice))
        }
    )


@router.post("/form")
def submit(site: TheSite, posted: Posted) -> Response:
    draft, known = Draft.posted(posted.multi_items()), Known(site)
    found = review(draft, known)
    if draft.text("action") == "try":
        options = Tryout.of(known.project, site.variants()).options(draft, known, found)
        if found.errors:
            return _form(site, draft, found, found.status)
        task = Play(unsaved=found.simulation, options=options)
        return launch(site, task, partial(_again, site, draft))
    with site.writing:
        project = site.project()
        name = files.save(project, "simulation", draft, found, partial(_tree_of, project))
    if name is None:
        return _form(site, draft, found, found.status)
    if draft.text("action") == "save-run":
        return launch(site, Play([name]))
    return see(addresses.simulation(name, done="saved"))


def _as_played(site: Site, run: str, name: str) -> Draft:
    with site.history() as history:
        draft = Draft.of(played_in(history, run, name))
        draft.typed |= Tryout.typed_for(history.options(run))
    return draft


def _tree_of(project: Project, name: str) -> dict[str, Any]:
    return Draft.of(project.simulation(name).simulation).tree({})


def _again(site: Site, draft: Draft, problems: Sequence[str]) -> Response:
    found = Review(errors={"": list(problems)} if problems else {})
    return _form(site, draft, found, found.status)


def _form(site: Site, draft: Draft, found: Review | None = None, status: int = 200) -> Response:
    known = Known(site)
    tryout = Tryout.of(known.project, site.variants())
    draft.typed.setdefault("try.prompt", [tryout.prompt or ""])
    return site.page(
        "editor.html",
        status,
        draft=draft,
        found=found or Review(),
        known=known,
        tryout=tryout,
        fields=fields,
        kinds=kinds,
        refused=status != 200,
    )
