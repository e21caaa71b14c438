"""What every page is given: the project, its history, the jobs in progress, and templates."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import PackageLoader
from starlette.datastructures import ImmutableMultiDict

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.domain.wording import cause_of
from sparring.history.store import History
from sparring.project.config import variant_names
from sparring.project.folder import Project
from sparring.reports.html import environment
from sparring.web import addresses, charts, words
from sparring.web.catalog import Catalog
from sparring.web.jobs import Jobs

Form = ImmutableMultiDict[str, str]
_MOST_FORM_BYTES = 4 * limits.FILE_BYTES  # a form's encoding can triple its text


class Site:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.catalog = Catalog()
        self.jobs = Jobs(root)
        self.writing = threading.Lock()
        """Held from checking a file to writing it, so that two tabs cannot both pass."""
        self._templates = environment(PackageLoader("sparring.web"))
        self._templates.globals.update(
            cause_of=cause_of, to=addresses, charts=charts, words=words, project_name=root.name
        )

    def project(self) -> Project:
        """The folder as it is now."""
        return Project(self.root)

    def history(self) -> History:
        return History(self.root)

    def variants(self) -> list[str]:
        """A broken config is reported when a run needs it, and stops no page."""
        with suppress(SetupError):
            return variant_names(self.project())
        return []

    def warm_up(self) -> None:
        """Do ahead of time what would make each page slow the first time."""
        for name in self._templates.list_templates():
            self._templates.get_template(name)
        with suppress(SetupError):
            self.catalog.rows(self.project())

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        text = self._templates.get_template(template).render(values)
        return HTMLResponse(text.encode(errors="replace"), status)

    def error(self, status: int, *problems: str, is_stranger: bool = False) -> HTMLResponse:
        return self.page("error.html", status, problems=problems, is_stranger=is_stranger)


def see(address: str) -> RedirectResponse:
    return RedirectResponse(address, 303)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _posted(request: Request) -> Form:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MOST_FORM_BYTES:
            raise HTTPException(413, "This form is over the limit of 1 MB; go back and shorten it.")
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return ImmutableMultiDict([(name, text.replace("\r\n", "\n")) for name, text in pairs])


TheSite = Annotated[Site, Depends(_site)]
Posted = Annotated[Form, Depends(_posted)]
