"""An app behind an HTTP address, open for the length of a run."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
from msgspec.structs import replace

from sparring.apps.http.client import NETWORK_ERRORS, Client, failure
from sparring.apps.http.codec import parse_embedded
from sparring.apps.http.line import HttpLine
from sparring.apps.http.placeholders import SAYS_THE_MESSAGE, Scope, compile_value, names_in
from sparring.apps.http.rate import RateLimiter
from sparring.apps.http.request import Request, RequestTemplate
from sparring.apps.http.selectors import Selectors
from sparring.apps.protocols import protocol_named
from sparring.apps.protocols.base import Protocol
from sparring.apps.steps import Steps
from sparring.domain.config.app import AppConfig
from sparring.domain.errors import SetupError
from sparring.domain.ports import Visit
from sparring.support.text import excerpt


def body_template(config: AppConfig) -> Any:
    """The body of each request; None where the protocol writes it, or none is sent."""
    if config.body is not None:
        return parse_embedded(config.body)
    said_elsewhere = names_in(config.url, config.headers) & SAYS_THE_MESSAGE
    if protocol_named(config.protocol).writes_body or said_elsewhere:
        return None
    return {"messages": "{{messages}}"}


class HttpEndpoint:
    """`config` must have passed `validate.problems`."""

    def __init__(self, config: AppConfig, root: Path, http: aiohttp.ClientSession) -> None:
        assert config.url
        self.config, self._http = config, http
        self.protocol = protocol_named(config.protocol)
        self.selectors = Selectors(config)
        self.learnt: dict[str, Any] = {}
        self.before_request: Callable[[], Awaitable[None]] = RateLimiter(config.rate)
        self._steps = Steps(config, root, http)
        self._template = RequestTemplate(config.method, config.url, config.headers)
        self._own_headers = {name.lower() for name in config.headers}
        body, first_body = body_template(config), parse_embedded(config.first_body)
        self._body = None if body is None else compile_value(body)
        self._first_body = self._body if first_body is None else compile_value(first_body)
        self._extra_body = compile_value(config.extra_body)
        each_turn = names_in(config.url, config.headers, body, config.extra_body)
        self.carries_history = bool(each_turn & {"messages", "thread"}) or (
            body is None and self.protocol.writes_body
        )
        steps = [(step.url, step.headers, step.body) for step in config.setup]
        self.uses_mcp_url = "mcp_url" in each_turn | names_in(first_body, steps)

    @asynccontextmanager
    async def connect(self, visit: Visit) -> AsyncIterator[HttpLine]:
        async with self._steps.around(visit) as client:
            yield HttpLine(self, client)

    def request(
        self, protocol: Protocol, turn: int, headers: Mapping[str, str], follows_up: bool
    ) -> Request:
        scope = protocol.scope
        scope.new_request()
        fill = self._first_body if turn == 1 else self._body
        body = fill(scope) if fill else None
        if protocol.writes_body and (fill is None or follows_up):
            given = body if isinstance(body, dict) else {}
            body = _merged({**given, **protocol.body()}, self._extra_body(scope))
        if defaults := protocol.headers():
            unset = {k: v for k, v in defaults.items() if k.lower() not in self._own_headers}
            headers = {**unset, **headers}
        return self._template.fill(scope, body, headers)

    async def knock(self, visit: Visit, headers: Mapping[str, str]) -> None:
        """Send one OPTIONS with these extra headers. Raises `AppError` or `SetupError`."""
        scope = Scope(visit, app_issues_thread=False)
        # No step has run, so nothing is saved yet.
        names = names_in(self.config.url, self.config.headers)
        scope.saved = {n.removeprefix("saved."): "0" for n in names if n.startswith("saved.")}
        request = replace(self._template.fill(scope, None, headers), method="OPTIONS")
        try:
            async with (
                asyncio.timeout(self.config.timeout),
                await Client(self._http, scope).open(request) as response,
            ):
                with suppress(aiohttp.ClientError):
                    said = await response.content.readany()
                    if response.status == 403 and b"SPARRING_KEY" in said:
                        raise SetupError(f"the app's recorder refused: {excerpt(said)}")
        except NETWORK_ERRORS as error:
            raise failure(request, error, self.config.timeout) from None


def _merged(body: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    merged = dict(body)
    for key, value in extra.items():
        both = isinstance(value, dict) and isinstance(body.get(key), dict)
        merged[key] = _merged(body[key], value) if both else value
    return merged
