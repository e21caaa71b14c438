"""Send a message, and another only while the app refuses the form of the request."""

import asyncio
from pathlib import Path

import aiohttp
import msgspec

from sparring.apps.http.client import NETWORK_ERRORS, Client, failure, refusal
from sparring.apps.http.discovery.bodies import Guess, first_guess, next_guesses
from sparring.apps.http.discovery.replies import Sample
from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.http.placeholders import SAYS_THE_MESSAGE, Scope, names_in
from sparring.apps.http.reading import WRONG_FORM, Reading
from sparring.apps.http.request import Request
from sparring.apps.protocols import protocol_named
from sparring.apps.protocols.base import new_id
from sparring.domain.base import Value
from sparring.domain.config.app import AppConfig
from sparring.domain.errors import AppError
from sparring.domain.ports import Visit
from sparring.domain.transcript import Message
from sparring.domain.usage import Meter
from sparring.support.http import read_body
from sparring.support.text import excerpt

_DISLIKES_THE_BODY = (400, 415, 422, 500)
_NEEDS_ITS_OWN_BODY = ("vercel", "ag-ui", "a2a")


class Discovery(Value, frozen=True):
    settings: Guess
    """Keys to add to those that the user gave."""
    reply: str
    carries_history: bool


class _NotUnderstood(AppError):
    """Another form of request may do better."""

    def __init__(self, message: str, complaint: bytes, hint: Guess | None = None) -> None:
        super().__init__(message)
        hinted = [hint] if hint else []
        self.guesses = [*hinted, *next_guesses(complaint[:100_000].decode(errors="replace"))]


async def discover(
    given: Guess, message: str, root: Path, http: aiohttp.ClientSession
) -> Discovery:
    """Raises `AppError`, with the app's first refusal."""
    prober = _Prober(given, message, root, http)
    speaks = protocol_named(given.get("protocol")).writes_body
    if speaks or "body" in given or names_in(given) & SAYS_THE_MESSAGE:
        return await prober.attempt({})
    queue, tried, first_refusal = [first_guess(given["url"])], [], None
    while queue:
        guess = queue.pop(0)
        reads_otherwise = "protocol" in guess and given.keys() & {"reply", "protocol", "method"}
        if guess in tried or reads_otherwise:
            continue
        tried.append(guess)
        try:
            return await prober.attempt(guess)
        except _NotUnderstood as error:
            first_refusal = first_refusal or error
            queue = error.guesses
    if first_refusal is None:
        return await prober.attempt({"body": {"messages": "{{messages}}"}})
    raise AppError(
        f"{first_refusal}. No usual form of request worked; give the app's own with "
        """--body '{"text": "{{message}}"}', or name its --protocol"""
    )


class _Prober:
    def __init__(self, given: Guess, message: str, root: Path, http: aiohttp.ClientSession) -> None:
        self._given, self._root, self._http = given, root, http
        self._scope = Scope(Visit(thread=new_id(), meter=Meter()), app_issues_thread=False)
        self._scope.messages = [Message("user", message)]

    def _endpoint(self, settings: Guess) -> HttpEndpoint:
        app = settings | self._given
        if app.get("protocol") == "sse":
            app.setdefault("reply", "data")  # until a reply has shown better
        return HttpEndpoint(msgspec.convert(app, AppConfig), self._root, self._http)

    async def attempt(self, guess: Guess, learnt: Guess | None = None) -> Discovery:
        endpoint = self._endpoint(guess)
        protocol = endpoint.protocol(endpoint.config, self._scope, learnt or {})
        protocol.begin_turn()
        request = endpoint.request(protocol, 1, {}, follows_up=False)
        try:
            async with (
                asyncio.timeout(endpoint.config.timeout),
                await Client(self._http, self._scope).open(request) as response,
            ):
                body = await read_body(response)
                if response.status == 422 and protocol.steps_down(body):
                    return await self.attempt(guess, protocol.learnt)
                if response.status >= 300:
                    raise _refused(request, response, body)
                return await self._understand(guess, response, body, learnt or {})
        except NETWORK_ERRORS as error:
            raise failure(request, error, endpoint.config.timeout) from None

    async def _understand(
        self, guess: Guess, response: aiohttp.ClientResponse, body: bytes, learnt: Guess
    ) -> Discovery:
        sample = Sample(body, response.content_type)
        settings = self._settings(guess, sample)
        endpoint = self._endpoint(settings)
        protocol = endpoint.protocol(endpoint.config, self._scope, learnt)
        protocol.begin_turn()
        name = endpoint.config.protocol
        hint = {"protocol": name} if protocol.writes_body else None
        try:
            async with asyncio.timeout(None) as no_deadline:
                await Reading(protocol, None, no_deadline).read(response, body)
            if protocol.goes_on():  # A2A has asked for an older version
                return await self.attempt(settings, None if "body" in guess else protocol.learnt)
            text = protocol.end_turn(acted=False)
        except _NotUnderstood:
            raise
        except (AppError, *WRONG_FORM) as error:
            if "reply" in self._given and not _has_error(sample):
                raise AppError(str(error)) from None
            raise _NotUnderstood(str(error), body, hint) from None
        if not text.strip() and not protocol.draft.calls:
            raise _NotUnderstood(f"the reply has no text: {excerpt(body) or 'it is empty'}", body)
        if _has_error(sample):
            raise _NotUnderstood(f"the app reported an error: {excerpt(body)}", body, hint)
        return Discovery(settings, text, endpoint.carries_history)

    def _settings(self, guess: Guess, sample: Sample) -> Guess:
        given = self._given
        name = given.get("protocol") or sample.protocol()
        if "reply" in given and "protocol" not in given:
            name = "sse" if sample.streamed else None
        settings: Guess = {"protocol": name} if name else {}
        if "body" in guess and name not in _NEEDS_ITS_OWN_BODY:
            settings["body"] = guess["body"]
        if protocol_named(name).writes_body:
            return settings
        if "protocol" in guess:  # it took that protocol's request, but answers in its own way
            settings["body"] = {"model": "default", "messages": "{{messages}}"}
        settings |= sample.reply(self._scope.messages[-1].text)
        key = sample.thread_key()
        if key and "body" in settings and "thread" not in names_in(settings["body"]):
            settings |= {"body": settings["body"] | {key: "{{thread}}"}, "thread": key}
        if path := sample.calls_path():
            settings["tool_calls"] = path
        return {key: value for key, value in settings.items() if key not in given}


def _has_error(sample: Sample) -> bool:
    return not sample.streamed and any(
        isinstance(v, dict) and v.get("error") for v in sample.values
    )


def _refused(request: Request, response: aiohttp.ClientResponse, body: bytes) -> AppError:
    error = refusal(request, response, body)
    if response.status in (401, 403):
        return AppError(f"{error} (--header 'Authorization: Bearer KEY')")
    if response.status not in _DISLIKES_THE_BODY:
        return error
    speaks_a2a = Sample(body, response.content_type).protocol() == "a2a"
    return _NotUnderstood(str(error), body, {"protocol": "a2a"} if speaks_a2a else None)
