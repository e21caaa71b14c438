"""Every mistake in `app` that can be known before anything is sent."""

import inspect
from pathlib import Path

from sparring.apps.http.endpoint import body_template
from sparring.apps.http.flaws import (
    Problems,
    address_flaws,
    body_flaws,
    path_flaws,
    placeholder_flaws,
)
from sparring.apps.http.placeholders import (
    SAYS_THE_MESSAGE,
    names_in,
)
from sparring.apps.http.rate import seconds_between
from sparring.apps.http.selectors import reply_selector
from sparring.apps.protocols import protocol_named
from sparring.apps.steps import step_url
from sparring.domain.config.app import AppConfig, Step
from sparring.domain.errors import SetupError
from sparring.project.trees import Keys, Problem
from sparring.support.functions import load_function
from sparring.support.patterns import pattern_problem

_ONLY_FOR_HTTP = (
    *("protocol", "method", "headers", "body", "first_body", "extra_body", "reply"),
    *("tool_calls", "error", "thread", "retry_on", "approve"),
)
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
    yield from address_flaws((), url, config.headers)
    templates = {
        key: getattr(config, key) for key in ("url", "headers", "body", "first_body", "extra_body")
    }
    yield from placeholder_flaws((), templates, _saved_by(config.setup))
    writes_body = protocol_named(config.protocol).writes_body
    everywhere = names_in(url, config.headers)
    for key in ("body", "first_body"):
        body = templates[key]
        yield from body_flaws((key,), body, config.method)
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


def _saved_by(steps: tuple[Step, ...]) -> set[str] | None:
    """The names that these steps save, or None where a function may save any."""
    if any(step.python and not step.save for step in steps):
        return None
    return {name for step in steps for name in step.save}


def _reading(config: AppConfig) -> Problems:
    protocol = protocol_named(config.protocol)
    reply, calls = reply_selector(config), config.tool_calls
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
    paths: dict[Keys, str | None] = {
        ("reply",): reply.path if reply else None,
        ("tool_calls",): calls if calls is None or isinstance(calls, str) else calls.path,
        ("thread",): config.thread,
        ("handoff", "path"): config.handoff.path if config.handoff else None,
    }
    for place, path in paths.items():
        yield from path_flaws(place, path or "")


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
        at: Keys = ("setup", number) if late < 0 else ("teardown", late)
        if bool(step.url) == bool(step.python):
            yield at, "a step has exactly one of `url` and `python`"
        elif step.python:
            yield from _function_step(at, step, step.python, root)
        elif step.url:
            yield from address_flaws(at, step_url(step.url, config.url), step.headers)
            yield from body_flaws((*at, "body"), step.body, step.method)
            templates = {"url": step.url, "headers": step.headers, "body": step.body}
            yield from placeholder_flaws(at, templates, _saved_by(steps[:number]))
        for name, path in step.save.items():
            yield from path_flaws((*at, "save", name), path)


def _function_step(at: Keys, step: Step, target: str, root: Path) -> Problems:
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
