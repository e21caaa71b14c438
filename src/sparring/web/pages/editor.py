"""Write, edit, duplicate and try out a simulation."""

import unicodedata
from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from sparring.authoring.work import free_name
from sparring.domain.errors import SetupError, SparringError
from sparring.project.editing import (
    ChangedOnDiskError,
    create_file,
    edit_file,
    require_version,
    version_of,
)
from sparring.project.folder import Project
from sparring.project.saving import new_path
from sparring.web import addresses, words
from sparring.web.form import fields, kinds
from sparring.web.form.draft import Check, Draft
from sparring.web.form.known import Known
from sparring.web.form.review import Review, review
from sparring.web.form.tryout import Tryout
from sparring.web.pages.jobs import launch
from sparring.web.site import Posted, Site, TheSite, problems_of, see
from sparring.web.tasks import Play

router = APIRouter()
_KEPT = "Your changes are still here: saving now makes a copy under this name"


@router.get("/new")
def new(site: TheSite, copy: str = "", run: str = "") -> Response:
    """Blank, or filled from a saved simulation, or from one as it was played in a run."""
    if not copy:
        return _form(site, Draft())
    if run:
        with site.history() as history:
            played = [p.simulation for p in history.planned(run) if p.simulation.name == copy]
            options = history.options(run)
        if not played:
            raise SetupError(f"run {run} did not play {copy!r}")
        draft = Draft.of(played[0])
        draft.typed |= Tryout.typed_for(options)
    else:
        draft = Draft.of(site.project().simulation(copy).simulation)
    draft.typed["name"] = ["" if run and copy == "ad hoc" else _free_name(site.project(), copy)]
    return _form(site, draft)


@router.get("/edit/{name:path}")
def edit(site: TheSite, name: str) -> Response:
    project = site.project()
    path = project.simulation_paths.get(name)
    version = version_of(path) if path else ""  # first, so that a change in between is noticed
    draft = Draft.of(project.simulation(name).simulation)
    draft.typed |= {"editing": [name], "version": [version]}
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
    draft = Draft.posted(posted.multi_items())
    found = _reviewed(site, draft, Known(site), draft.text("name").strip() != "")
    return JSONResponse(
        {
            kind: {
                name: [*map(words.sentence, texts)]
                for name, texts in notes.items()
                if not draft.is_blank(name)
            }
            for kind, notes in (("error", found.errors), ("advice", found.advice))
        }
    )


@router.post("/form")
def submit(site: TheSite, posted: Posted) -> Response:
    draft, known = Draft.posted(posted.multi_items()), Known(site)
    action = draft.text("action")
    if action == "try":
        found = _reviewed(site, draft, known, needs_name=False)
        options = Tryout.of(known.project, site.variants()).options(draft, known, found)
        if found.errors:
            return _form(site, draft, found, 422)
        task = Play(unsaved=found.simulation, options=options)
        return launch(site, task, partial(_refused, site, draft))
    with site.writing:
        found = _reviewed(site, draft, known, needs_name=True)
        if found.errors:
            return _form(site, draft, found, 422)
        try:
            name = _save(site.project(), draft, found)
        except ChangedOnDiskError as error:
            name = draft.typed.pop("editing")[0]
            draft.typed["name"] = [_free_name(site.project(), name)]
            found.add("name", f"{error}. {_KEPT}")
            return _form(site, draft, found, 409)
        except SparringError as error:
            return _refused(site, draft, problems_of(error))
    if action == "save-run":
        return launch(site, Play([name]))
    return see(addresses.simulation(name, done="saved"))


def _free_name(project: Project, name: str) -> str:
    folder, _, stem = name.rpartition("/")
    return free_name(project, folder, stem)


def _reviewed(site: Site, draft: Draft, known: Known, needs_name: bool) -> Review:
    found = review(draft, known)
    if needs_name and not draft.text("editing"):
        try:
            new_path(site.project(), "simulations", draft.text("name").strip())
        except SetupError as error:
            found.add("name", "give it a name to save it" if draft.is_blank("name") else str(error))
    return found


def _save(project: Project, draft: Draft, found: Review) -> str:
    if name := draft.text("editing"):
        path = require_version(project.simulation_paths.get(name), draft.text("version"))
        before = Draft.of(project.simulation(name).simulation).tree({})
        edit_file(path, draft.text("version"), before, found.tree)
        return name
    name = unicodedata.normalize("NFC", draft.text("name").strip())
    create_file(new_path(project, "simulations", name), found.tree)
    return name


def _refused(site: Site, draft: Draft, problems: Sequence[str]) -> Response:
    return _form(site, draft, Review(errors={"": list(problems)}), 422)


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
