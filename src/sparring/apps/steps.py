"""`setup` and `teardown`: what is done before and after each trial, for any kind of app."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from sparring.apps.http.client import (
    NETWORK_ERRORS,
    Client,
    complaint_of,
    failure,
    refusal,
    same_origin,
)
from sparring.apps.http.codec import parse_embedded, parse_json
from sparring.apps.http.placeholders import (
    LEFT_OUT,
    PLACEHOLDER,
    SAYS_THE_MESSAGE,
    Scope,
    compile_value,
    names_in,
)
from sparring.apps.http.request import RequestTemplate, origin_of
from sparring.apps.http.shape import shape_of
from sparring.domain.config.app import AppConfig, Step
from sparring.domain.errors import AppError
from sparring.domain.paths import values_at
from sparring.domain.ports import Visit
from sparring.support.descriptors import conversations_at_once
from sparring.support.functions import call_function, describe, load_function
from sparring.support.http import Deadline, read_body
from sparring.support.secrets import credentials_in, hide_in_this_trial, names_a_credential

_SECONDS_WHEN_CANCELLED = 5


class Steps:
    def __init__(self, config: AppConfig, root: Path, http: aiohttp.ClientSession) -> None:
        self._config, self._http = config, http
        self._seats = asyncio.Semaphore(conversations_at_once())
        self._in_credentials = {
            name.removeprefix("saved.").partition(".")[0]
            for header, value in config.headers.items()
            if names_a_credential(header)
            for name in names_in(value)
        }
        self._setup, self._teardown = (
            [_Step(f"{phase} step {n}", step, config, root) for n, step in enumerate(steps, 1)]
            for phase, steps in (("setup", config.setup), ("teardown", config.teardown))
        )

    @asynccontextmanager
    async def around(self, visit: Visit) -> AsyncIterator[Client]:
        """Yields the trial's client, with its cookies and saved values. Raises `AppError`.

        Teardown runs however the trial ends, and its own failure never hides an earlier one.
        """
        client = Client(self._http, Scope(visit, self._config.thread is not None))
        async with self._seats:
            try:
                for step in self._setup:
                    await step.run(client)
                    hide_in_this_trial(self._credentials(client.scope.saved))
                yield client
            except BaseException as error:
                if self._teardown and not isinstance(error, GeneratorExit):
                    patience = None if isinstance(error, Exception) else _SECONDS_WHEN_CANCELLED
                    with suppress(AppError, TimeoutError):
                        await asyncio.wait_for(self._tear_down(client), patience)
                raise
            if self._teardown:
                await self._tear_down(client)

    def _credentials(self, saved: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """A saved order number belongs in the transcript; a saved token does not."""
        for name, value in saved.items():
            for _, text in credentials_in(value, "token" if name in self._in_credentials else name):
                yield f"saved.{name}", text

    async def _tear_down(self, client: Client) -> None:
        failures = []
        for step in self._teardown:
            try:
                await step.run(client)
            except AppError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def step_url(step_address: str, app_address: str | None) -> str:
    """A step's address. One that starts with a slash is on the app's own server."""
    if step_address.startswith("/") and app_address:
        return origin_of(app_address) + step_address
    return step_address


class _Step:
    def __init__(self, label: str, step: Step, config: AppConfig, root: Path) -> None:
        self._label, self._step, self._timeout = label, step, config.timeout
        self._function = load_function(step.python, root) if step.python else None
        if step.url:
            url = step_url(step.url, config.url)
            self._template = RequestTemplate(step.method, url, step.headers)
            self._body = compile_value(parse_embedded(step.body))
            self._inherited = _inherited_headers(url, step, config)

    async def run(self, client: Client) -> None:
        try:
            answer = await (self._call(client.scope) if self._function else self._request(client))
            client.scope.saved.update(self._saved_from(answer))
        except AppError as error:
            raise AppError(client.conceal(f"{self._label} failed: {error}")) from None

    async def _call(self, scope: Scope) -> Any:
        assert self._function
        visit = scope.visit
        thread = visit.thread if scope.thread is LEFT_OUT else scope.thread
        offered = {"thread": thread, "page": visit.page, "data": visit.data, "saved": scope.saved}
        parameters = inspect.signature(self._function).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        given = {name: value for name, value in offered.items() if takes_all or name in parameters}
        try:
            async with asyncio.timeout(self._timeout) as deadline:
                return await call_function(self._function, **given)
        except (Exception, SystemExit) as error:
            late = f"timed out after {self._timeout:g} s"
            what = late if deadline.expired() else f"raised {describe(error)}"
            raise AppError(f"{self._step.python} {what}") from None

    async def _request(self, client: Client) -> Any:
        scope = client.scope
        scope.new_request()
        headers: dict[str, str] = {}
        for template in self._inherited:
            with suppress(AppError):  # a log-in cannot carry the token that it is about to save
                headers.update(template.fill(scope, None, {}).headers)
        request = self._template.fill(scope, self._body(scope), headers)
        try:
            async with (
                Deadline(self._timeout),
                await client.open(request, see_other=True) as response,
            ):
                if response.status >= 300:
                    raise refusal(request, response, await complaint_of(response))
                body = await read_body(response)
        except NETWORK_ERRORS as error:
            raise failure(request, error, self._timeout) from None
        try:
            return parse_json(body) if self._step.save else None
        except ValueError:
            raise AppError(f"{request.shown} did not answer in JSON, which `save` needs") from None

    def _saved_from(self, answer: Any) -> Mapping[str, Any]:
        if not self._step.save:
            return answer if isinstance(answer, Mapping) else {}
        saved = {}
        for name, path in self._step.save.items():
            saved[name] = next(iter(values_at(answer, path)), None)
            if saved[name] is None:
                raise AppError(f"there is nothing at `{path}` to save; it gave {shape_of(answer)}")
        return saved


def _inherited_headers(url: str, step: Step, config: AppConfig) -> list[RequestTemplate]:
    """The app's headers, one by one, for a step on the app's own server and no other."""
    if not config.url or not same_origin(
        *(URL(PLACEHOLDER.sub("x", u)) for u in (url, config.url))
    ):
        return []
    own = {"content-type", "accept", *map(str.lower, step.headers)}
    return [
        RequestTemplate("GET", "", {name: value})
        for name, value in config.headers.items()
        if name.lower() not in own and not names_in(value) & SAYS_THE_MESSAGE
    ]
