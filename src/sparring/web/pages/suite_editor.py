"""Make and edit a suite."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response

from sparring.domain.config.root import Suite
from sparring.domain.errors import SetupError
from sparring.project.folder import Project
from sparring.project.selection import matching
from sparring.web import addresses
from sparring.web.form import files
from sparring.web.form.draft import Draft
from sparring.web.form.fields import Field
from sparring.web.form.review import Review
from sparring.web.site import Posted, Site, TheSite, see

router = APIRouter()
_FIELDS = (
    Field("name", "Name", "Letters, digits and dashes.", "before-release"),
    Field("description", "Description", "What the suite is for.", "Every refund rule"),
    Field(
        "patterns",
        "Also include by pattern",
        "One a line. A pattern picks up simulations that are added later too.",
        "refunds/*",
        "text",
    ),
)


@router.get("/suites/new")
def new(site: TheSite) -> Response:
    return _form(site, Draft(), Review())


@router.get("/suites/edit/{name:path}")
def edit(site: TheSite, name: str) -> Response:
    project = site.project()
    opened, names = files.opened(project, "suite", name), project.simulation_paths
    try:
        saved = project.suite(name)
    except SetupError:
        return see(addresses.repair("suite", name))
    typed = {
        "description": [saved.description],
        "members": [member for member in saved.simulations if member in names],
        "patterns": ["\n".join(member for member in saved.simulations if member not in names)],
    }
    return _form(site, Draft(opened | typed), Review())


@router.post("/suites/form")
def submit(site: TheSite, posted: Posted) -> Response:
    draft = Draft.posted(posted.multi_items())
    with site.writing:
        project = site.project()
        found = _review(project, draft)
        name = files.save(project, "suite", draft, found, lambda name: _tree(project.suite(name)))
    return see(addresses.suite(name, done="saved")) if name else _form(site, draft, found)


def _review(project: Project, draft: Draft) -> Review:
    patterns = [line.strip() for line in draft.text("patterns").splitlines() if line.strip()]
    members = dict.fromkeys([*draft.typed.get("members", ()), *patterns])
    with suppress(SetupError):  # those that a saved suite had keep their order
        saved = project.suite(draft.text("editing")).simulations
        members = dict.fromkeys(member for member in saved if member in members) | members
    description = "" if draft.is_blank("description") else draft.text("description")
    found = Review(_tree(Suite(description=description, simulations=tuple(members))))
    for member in members:
        if not matching(project, member):
            field = "patterns" if member in patterns else "members"
            found.add(field, f"“{member}” matches nothing")
    if not members:
        found.add("members", "choose at least one simulation")
    return found


def _tree(suite: Suite) -> dict[str, Any]:
    described = {"description": suite.description} if suite.description else {}
    return described | {"simulations": list(suite.simulations)}


def _form(site: Site, draft: Draft, found: Review) -> Response:
    return site.page(
        "suite_form.html",
        found.status,
        draft=draft,
        found=found,
        fields=_FIELDS,
        rows=site.catalog.rows(site.project()),
        chosen=set(draft.typed.get("members", ())),
    )
