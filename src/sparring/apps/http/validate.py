"""Every mistake in `app` that can be known before anything is sent."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparring.apps.http.codec import parse_embedded
from sparring.apps.http.endpoint import SAYS_THE_MESSAGE, body_template
from sparring.apps.http.placeholders import (
    PLACEHOLDER,
    SIMPLE,
    KeyPath,
    names_in,
    placeholders_in,
)
from sparring.apps.http.rate import seconds_between
from sparring.apps.http.request import CONTROL
from sparring.apps.http.selectors import reply_selector
from sparring.apps.protocols import protocol_named
from sparring.apps.steps import step_url
from sparring.domain.config.app import AppConfig, Step
from sparring.domain.errors import SetupError, did_you_mean
from sparring.support.functions import load_function
from sparring.support.http import url_problem
from sparring.support.patterns import pattern_problem

Problem = tuple[KeyPath, str]
Problems = Iterator[Problem]

_ONLY_FOR_HTTP = (
    *("protocol", "method", "headers", "body", "first_body", "extra_body", "reply"),
    *("tool_calls", "error", "thread", "retry_on", "approve"),
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_STEP_PARAMETERS = ("thread", "page", "data", "saved")
_DEFAULTS = AppConfig()


def problems(config: AppConfig, root: Path) -> list[Problem]:
    """Each as its key path under `app`, and a message with the cure."""
    found = [*_steps(config, root), *_patterns(config), *_limits(config)]
    if not config.url:
        return [*found, *_ignored_without_url(config)]
    return [*_request(config, config.url), *_reading(config), *found]


def _ignored_without_url(config: AppConfig) -> Problems:
    unused = "only an app with `url` uses it; remove it"
    for key in _ONLY_FOR_HTTP:
        if getattr(config, key) != getattr(_DEFAULTS, key):
            yield (key,), f"`{key}` would be ignored: {unused}"
    if config.handoff and config.handoff.path:
        yield ("handoff", "path"), f"`path` would be ignored: {unused}, or use `tool` or `matches`"


def _request(config: AppConfig, url: str) -> Problems:
    yield from _address((), url, config.headers)
    templates = {
        key: getattr(config, key) for key in ("url", "headers", "body", "first_body", "extra_body")
    }
    yield from _placeholders((), templates, _saved_by(config.setup))
    writes_body = protocol_named(config.protocol).writes_body
    everywhere = names_in(url, config.headers)
    for key in ("body", "first_body"):
        body = templates[key]
        yield from _body((key,), body, config.method)
        if body is not None and not (everywhere | names_in(body)) & SAYS_THE_MESSAGE:
            cure = 'add a field such as message: "{{message}}" or messages: "{{messages}}"'
            if writes_body:
                cure += f", or move these fields to `extra_body` to keep {config.protocol}'s body"
            yield (key,), f"`{key}` never sends the user's message; {cure}"
    if config.extra_body and not (writes_body and config.body is None):
        yield ("extra_body",), "`extra_body` adds to a protocol's own body; put these in `body`"
    if writes_body and config.body is None and config.method == "GET":
        yield ("method",), f"`protocol: {config.protocol}` sends a body; remove `method: GET`"
    sent = everywhere | names_in(body_template(config), config.extra_body)
    if config.thread and "thread" not in sent:
        yield ("thread",), 'the id is never sent back; put "{{thread}}" in the body, URL or headers'


def _address(at: KeyPath, url: str, headers: dict[str, str]) -> Problems:
    host = "/".join(url.partition("?")[0].split("/")[:3])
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


def _body(at: KeyPath, body: Any, method: str) -> Problems:
    parsed = parse_embedded(body)
    if isinstance(parsed, str) and re.match(r'\s*(\{\s*"|\[\s*[{"])', parsed):
        yield at, 'it looks like JSON but is not; write it as YAML, as in {text: "{{message}}"}'
    elif method == "GET" and body is not None and not isinstance(parsed, dict):
        yield at, "a GET sends the body's fields as query parameters; write it as {NAME: VALUE}"


def _saved_by(steps: tuple[Step, ...]) -> set[str] | None:
    """The names that these steps save, or None where a function may save any."""
    if any(step.python and not step.save for step in steps):
        return None
    return {name for step in steps for name in step.save}


def _placeholders(at: KeyPath, templates: dict[str, Any], saved: set[str] | None) -> Problems:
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


def _reading(config: AppConfig) -> Problems:
    protocol, reply, calls = (
        protocol_named(config.protocol),
        reply_selector(config),
        config.tool_calls,
    )
    if config.protocol == "sse" and reply is None:
        yield ("protocol",), "`sse` needs `reply`, as in {path: answer, where: {event: message}}"
    if protocol.writes_body and reply:
        yield ("reply",), f"`protocol: {config.protocol}` finds the text itself; remove `reply`"
    elif reply and reply.until and config.protocol != "sse":
        yield ("reply", "until"), "`until` names a stream's closing event; add `protocol: sse`"
    if calls is not None and not isinstance(calls, str) and not (calls.path or calls.where):
        yield ("tool_calls",), "say where the calls are, with `path` or `where`"
    if config.error and not (config.error.where or config.error.matches):
        yield ("error",), "say how a failure shows, with `where` or `matches`"
    if config.approve and not protocol.asks_approval:
        yield ("approve",), "only vercel, ag-ui and responses ask for approval; remove `approve`"
    paths: dict[KeyPath, str | None] = {
        ("reply",): reply.path if reply else None,
        ("tool_calls",): calls if calls is None or isinstance(calls, str) else calls.path,
        ("thread",): config.thread,
        ("handoff", "path"): config.handoff.path if config.handoff else None,
    }
    for place, path in paths.items():
        yield from _path(place, path or "")


def _path(at: KeyPath, path: str) -> Problems:
    dotted = re.sub(r"\[['\"]?(.*?)['\"]?\]", r".\1", path).removeprefix("$.").strip(".")
    if dotted != path:
        yield at, f"a path is dotted; write {path!r} as {dotted!r}"


def _patterns(config: AppConfig) -> Problems:
    for key, setting in (("error", config.error), ("handoff", config.handoff)):
        if setting and setting.matches and (problem := pattern_problem(setting.matches)):
            yield (key, "matches"), problem


def _limits(config: AppConfig) -> Problems:
    try:
        if config.rate:
            seconds_between(config.rate)
    except ValueError as error:
        yield ("rate",), str(error)
    for index, status in enumerate(config.retry_on):
        if not 400 <= status <= 599:
            yield ("retry_on", index), f"{status} is not a failure's status; use 400 to 599"


def _steps(config: AppConfig, root: Path) -> Problems:
    steps = (*config.setup, *config.teardown)
    for number, step in enumerate(steps):
        late = number - len(config.setup)
        at: KeyPath = ("setup", number) if late < 0 else ("teardown", late)
        if bool(step.url) == bool(step.python):
            yield at, "a step has exactly one of `url` and `python`"
        elif step.python:
            yield from _function_step(at, step, step.python, root)
        elif step.url:
            yield from _address(at, step_url(step.url, config.url), step.headers)
            yield from _body((*at, "body"), step.body, step.method)
            templates = {"url": step.url, "headers": step.headers, "body": step.body}
            yield from _placeholders(at, templates, _saved_by(steps[:number]))
        for name, path in step.save.items():
            yield from _path((*at, "save", name), path)


def _function_step(at: KeyPath, step: Step, target: str, root: Path) -> Problems:
    if step.headers or step.body is not None or step.method != "POST":
        yield at, "a `python` step sends no request; remove `method`, `headers` and `body`"
    try:
        parameters = inspect.signature(load_function(target, root)).parameters.values()
    except SetupError as error:
        yield (*at, "python"), str(error)
        return
    for p in parameters:
        required = p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        if required and p.name not in _STEP_PARAMETERS:
            offered = ", ".join(_STEP_PARAMETERS)
            yield (*at, "python"), f"{target} needs {p.name!r}, but a step is given only {offered}"
