"""Mend a file that no form can open, as text. It is saved only once a form would accept it."""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fastapi import APIRouter, Response

from sparring.domain.errors import SetupError, SparringError
from sparring.project.documents import read_bytes, read_document, shown
from sparring.project.editing import ChangedOnDiskError, require_version, version_of
from sparring.project.folder import Project
from sparring.project.simulations import parse_simulation
from sparring.support.files import replacing
from sparring.web import addresses
from sparring.web.form.files import FileKind, path_of, paths_of
from sparring.web.form.known import Known
from sparring.web.form.review import refusals, well_formed_part
from sparring.web.site import Posted, Site, TheSite, see

router = APIRouter()
_ADDRESS = "/repair/{kind}/{name:path}"


class Flaw(NamedTuple):
    message: str
    line: int | None = None


@router.get(_ADDRESS)
def broken_file(site: TheSite, kind: FileKind, name: str) -> Response:
    path = path_of(site.project(), kind, name)
    version, text = version_of(path), _text_of(path).replace("\r\n", "\n")
    if flaws := _flaws(site, kind, name, path, text):
        return _form(site, kind, name, version, text, flaws, 200)
    return see(addresses.saved(kind, name))


@router.post(_ADDRESS)
def repair(site: TheSite, kind: FileKind, name: str, posted: Posted) -> Response:
    text, version = posted.get("text", ""), posted.get("version", "")
    try:
        with site.writing:
            path = require_version(paths_of(site.project(), kind).get(name), version)
            if flaws := _flaws(site, kind, name, path, text):
                return _form(site, kind, name, version, text, flaws, 422)
            written = text.replace("\n", "\r\n") if "\r\n" in _text_of(path) else text
            with replacing(require_version(path, version)) as out:
                out.write(written.encode())
    except SparringError as error:
        status = 409 if isinstance(error, ChangedOnDiskError) else 422
        return _form(site, kind, name, version, text, [Flaw(str(error))], status)
    return see(addresses.saved(kind, name, done="saved"))


def _text_of(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{shown(path)}: not UTF-8 text; save it as UTF-8 to edit it") from None


def _flaws(site: Site, kind: FileKind, name: str, path: Path, text: str) -> list[Flaw]:
    """What is wrong with `text`, read by the command line's own reader from a scratch project."""
    with TemporaryDirectory() as folder:
        scratch, copy = Project(Path(folder)), Path(folder) / site.project().relative(path)
        copy.parent.mkdir(parents=True)
        copy.write_bytes(text.encode())
        try:
            if kind == "suite":
                scratch.suite(name)
                return []
            entry = scratch.simulation(name)
            problems = entry.located([*refusals(entry.simulation, _known_with(site, path))])
        except SetupError as error:
            problems = list(error.problems)
    return [_flaw(problem.removeprefix(f"{shown(copy)}:")) for problem in problems]


def _known_with(site: Site, broken: Path) -> Known:
    """What the broken file itself names counts as named, as far as it can be read."""
    with suppress(SetupError):
        return Known(site, well_formed_part(parse_simulation(read_document(broken), "")[0]))
    return Known(site)


def _flaw(problem: str) -> Flaw:
    at = re.match(r"(\d+): ", problem)
    return Flaw(problem[at.end() :], int(at[1])) if at else Flaw(problem.strip())


def _form(
    site: Site, kind: FileKind, name: str, version: str, text: str, flaws: list[Flaw], status: int
) -> Response:
    return site.page(
        "repair.html",
        status,
        kind=kind,
        name=name,
        version=version,
        text=text,
        lines=dict(enumerate(text.split("\n"), 1)),
        flaws=flaws,
        refused=status != 200,
    )
