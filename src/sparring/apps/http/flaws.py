"""What can be wrong with one address, body, placeholder or path, whichever key holds it."""

import re
from collections.abc import Iterator
from typing import Any

from sparring.apps.http.codec import parse_embedded
from sparring.apps.http.placeholders import (
    PLACEHOLDER,
    SIMPLE,
    names_in,
    placeholders_in,
)
from sparring.apps.http.request import CONTROL, origin_of
from sparring.domain.errors import did_you_mean
from sparring.project.trees import Keys, Problem
from sparring.support.http import url_problem

Problems = Iterator[Problem]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def address_flaws(at: Keys, url: str, headers: dict[str, str]) -> Problems:
    host = origin_of(url)
    if problem := url_problem(PLACEHOLDER.sub("x", url)):
        yield (*at, "url"), f"{url!r}: {problem}"
    elif any(not name.startswith(("data.", "saved.")) for name in names_in(host)):
        yield (*at, "url"), "only {{data.KEY}} and {{saved.NAME}} can be part of the host's name"
    elif "@" in host and "authorization" in map(str.lower, headers):
        yield (*at, "url"), "it holds a log-in, and so does the Authorization header; keep one"
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            yield (*at, "headers", name), f"{name!r} is not a header's name; write it as X-Api-Key"
        elif CONTROL.search(value.strip()):
            yield (*at, "headers", name), "a header's value must be one line; remove the line break"


def body_flaws(at: Keys, body: Any, method: str) -> Problems:
    parsed = parse_embedded(body)
    if isinstance(parsed, str) and re.match(r'\s*(\{\s*"|\[\s*[{"])', parsed):
        yield at, 'it looks like JSON but is not; write it as YAML, as in {text: "{{message}}"}'
    elif method == "GET" and body is not None and not isinstance(parsed, dict):
        yield at, "a GET sends the body's fields as query parameters; write it as {NAME: VALUE}"


def placeholder_flaws(at: Keys, templates: dict[str, Any], saved: set[str] | None) -> Problems:
    for place, name in placeholders_in(templates, at):
        family, _, path = name.partition(".")
        if family == "saved" and path:
            if saved is not None and path not in saved and path.partition(".")[0] not in saved:
                cure = (
                    did_you_mean(path, saved) if saved else f"add `save: {{{path}: PATH}}` to one"
                )
                yield place, f"no earlier step of `setup` saves {path!r}; {cure}"
        elif name not in SIMPLE and not (family == "data" and path):
            known = [*SIMPLE, f"data.{path or 'KEY'}", f"saved.{path or 'NAME'}"]
            yield place, f"unknown placeholder {{{{{name}}}}}; {did_you_mean(name, known)}"


def path_flaws(at: Keys, path: str) -> Problems:
    dotted = re.sub(r"\[['\"]?(.*?)['\"]?\]", r".\1", path).removeprefix("$.").strip(".")
    if dotted != path:
        yield at, f"a path is dotted; write {path!r} as {dotted!r}"
