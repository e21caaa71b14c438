"""Suites: their list, each one's summary, and their form."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Response

from sparring.domain.config.root import Suite
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.results import Run
from sparring.history import queries
from sparring.history.store import Point
from sparring.project.editing import (
    ChangedOnDiskError,
    create_file,
    edit_file,
    require_version,
    version_of,
)
from sparring.project.folder import Project
from sparring.project.saving import new_path
from sparring.project.selection import matching, suite_members
from sparring.web import addresses
from sparring.web.form.draft import Draft
from sparring.web.form.fields import Field
from sparring.web.form.review import Review
from sparring.web.paging import PageNumber, page_of
from sparring.web.site import Posted, Site, TheSite, problems_of, see

router = APIRouter()
_TREND = 30
_SUITES_A_PAGE = 20
_FIELDS = (
    Field("name", "Name", "It is saved as suites/NAME.yaml.", "before-release"),
    Field("description", "Description", "What the suite is for.", "Every refund rule"),
    Field(
        "patterns",
        "Also include by pattern",
        "One a line. A pattern picks up simulations that are added later too.",
        "refunds/*",
        "text",
    ),
)


@dataclass
class Listed:
    name: str
    description: str = ""
    members: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    last: Run | None = None


@router.get("/suites")
def suites(site: TheSite, page: PageNumber = 1) -> Response:
    project = site.project()
    shown = page_of(project.suite_paths, page, _SUITES_A_PAGE)
    listed = [_listed(project, name) for name in shown.items]
    with site.history() as history:
        runs = queries.suite_runs(history)
        for one in listed:
            if one.name in runs:
                one.last = queries.as_gated(history, history.header(runs[one.name][0]))
    return site.page("suites.html", listed=listed, page=shown, any_saved=project.simulation_paths)


@router.get("/suite/{name:path}")
def suite(site: TheSite, name: str, page: PageNumber = 1, done: str = "") -> Response:
    project = site.project()
    if name not in project.suite_paths:
        project.suite(name)  # raises, with the nearest names
    listed = _listed(project, name)
    shown = page_of(listed.members, page)
    with site.history() as history:
        runs = [*map(history.header, queries.suite_runs(history).get(name, [])[:_TREND])]
        listed.last = history.run(runs[0].id) if runs else None
    return site.page(
        "suite.html",
        it=listed,
        page=shown,
        results={result.name: result for result in listed.last.simulations} if listed.last else {},
        trend=[Point(r.id, r.outcome, r.totals.passed, r.totals.settled) for r in runs],
        variants=site.variants(),
        done=done,
    )


@router.get("/suites/new")
def new(site: TheSite) -> Response:
    return _form(site, Draft(), Review())


@router.get("/suites/edit/{name:path}")
def edit(site: TheSite, name: str) -> Response:
    project = site.project()
    path = project.suite_paths.get(name)
    version = version_of(path) if path else ""
    saved, names = project.suite(name), project.simulation_paths
    typed = {
        "editing": [name],
        "version": [version],
        "name": [name],
        "description": [saved.description],
        "members": [member for member in saved.simulations if member in names],
        "patterns": ["\n".join(member for member in saved.simulations if member not in names)],
    }
    return _form(site, Draft(typed), Review())


@router.post("/suites/form")
def submit(site: TheSite, posted: Posted) -> Response:
    draft, found, project = Draft.posted(posted.multi_items()), Review(), site.project()
    patterns = [line.strip() for line in draft.text("patterns").splitlines() if line.strip()]
    members = list(dict.fromkeys([*draft.typed.get("members", ()), *patterns]))
    for member in members:
        if not matching(project, member):
            found.add(
                "patterns" if member in patterns else "members", f"“{member}” matches nothing"
            )
    if not members:
        found.add("members", "choose at least one simulation")
    if found.errors:
        return _form(site, draft, found, 422)
    try:
        with site.writing:
            return see(addresses.suite(_save(project, draft, members), done="saved"))
    except ChangedOnDiskError as error:
        draft.typed["name"] = [f"{draft.typed.pop('editing')[0]}-copy"]
        found.add("name", f"{error}. Your changes are still here: saving now makes a copy")
        return _form(site, draft, found, 409)
    except SparringError as error:
        found.add("name", *problems_of(error))
        return _form(site, draft, found, 422)


def _save(project: Project, draft: Draft, members: list[str]) -> str:
    description = "" if draft.is_blank("description") else draft.text("description")
    if name := draft.text("editing"):
        path = require_version(project.suite_paths.get(name), draft.text("version"))
        saved = project.suite(name)
        chosen = set(members)
        kept = [member for member in saved.simulations if member in chosen]
        after = Suite(description=description, simulations=tuple(dict.fromkeys(kept + members)))
        edit_file(path, draft.text("version"), _tree(saved), _tree(after))
        return name
    name = unicodedata.normalize("NFC", draft.text("name").strip())
    tree = _tree(Suite(description=description, simulations=tuple(members)))
    create_file(new_path(project, "suites", name), tree)
    return name


def _tree(suite: Suite) -> dict[str, Any]:
    described = {"description": suite.description} if suite.description else {}
    return described | {"simulations": list(suite.simulations)}


def _listed(project: Project, name: str) -> Listed:
    listed = Listed(name)
    try:
        listed.description = project.suite(name).description
        listed.members = suite_members(project, name, listed.problems)
    except SetupError as error:
        listed.problems += error.problems
    return listed


def _form(site: Site, draft: Draft, found: Review, status: int = 200) -> Response:
    return site.page(
        "suite_form.html",
        status,
        draft=draft,
        found=found,
        fields=_FIELDS,
        rows=site.catalog.rows(site.project()),
        chosen=set(draft.typed.get("members", ())),
    )
