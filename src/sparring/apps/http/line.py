"""One conversation with an HTTP app."""

import asyncio
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

import msgspec

from sparring.apps.http.client import NETWORK_ERRORS, Client, complaint_of, failure, refusal
from sparring.apps.http.codec import as_text, whole_text
from sparring.apps.http.placeholders import LEFT_OUT
from sparring.apps.http.reading import WRONG_FORM, Reading
from sparring.apps.http.request import Request
from sparring.apps.http.retry import pause_before_retry
from sparring.apps.http.selectors import EVERY_TOOL, Selection
from sparring.domain import limits
from sparring.domain.errors import AppError, BrokenQuestionError
from sparring.domain.ports import BrokenReply, Reply
from sparring.domain.transcript import NOTHING_OBSERVED, UNWATCHED, Event, Message, Observed
from sparring.support.http import Deadline
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from sparring.apps.http.endpoint import HttpEndpoint

_MOST_REQUESTS_IN_A_TURN = 20


class _Turn:
    """One turn's findings so far, and its clock, which runs only while the app has a request."""

    def __init__(self, number: int, selection: Selection, headers: Mapping[str, str]) -> None:
        self.number, self.selection, self.headers = number, selection, headers
        self.seconds = 0.0
        self.first_token_ms: float | None = None
        self.body = b""


class HttpLine:
    def __init__(self, endpoint: "HttpEndpoint", client: Client) -> None:
        self._endpoint, self._config, self._client = endpoint, endpoint.config, client
        self._protocol = endpoint.protocol(endpoint.config, client.scope, endpoint.learnt)

    async def send(
        self, messages: Sequence[Message], turn: int, headers: Mapping[str, str]
    ) -> Reply | BrokenReply:
        self._client.scope.messages = messages
        self._protocol.begin_turn()
        state = _Turn(turn, Selection(self._endpoint.selectors, turn), headers)
        try:
            await self._converse(state)
            return await self._reply(state)
        except AppError as error:
            problem = str(error)
        except WRONG_FORM as error:
            problem = f"the reply has a field of the wrong type: {type(error).__name__}: {error}"
        try:
            observed = Observed(self._events(state))
        except (AppError, *WRONG_FORM):
            observed = NOTHING_OBSERVED
        return BrokenReply(self._client.conceal(problem), observed)

    async def _converse(self, turn: _Turn) -> None:
        endpoint, protocol, scope = self._endpoint, self._protocol, self._client.scope
        if scope.thread is LEFT_OUT and turn.number > 1:
            raise AppError(
                f"no reply had an id at `{self._config.thread}`, so the conversation cannot go "
                "on; check app.thread"
            )
        for sent in range(_MOST_REQUESTS_IN_A_TURN):
            request = endpoint.request(protocol, turn.number, turn.headers, follows_up=sent > 0)
            retries = 0
            while True:
                await endpoint.before_request()
                if (pause := await self._exchange(request, turn, retries)) is None:
                    break
                await asyncio.sleep(pause)
                retries += 1
            if turn.selection.thread is not None:
                scope.thread = turn.selection.thread
            if not protocol.goes_on():
                return
            protocol.draft.reopen()
        raise AppError(f"the app asked for approval {_MOST_REQUESTS_IN_A_TURN} times in one turn")

    async def _exchange(self, request: Request, turn: _Turn, retries: int) -> float | None:
        """Send the request and read its reply; or return the pause before it is sent again."""
        config = self._config
        search = turn.selection.search if self._endpoint.selectors.any else None
        deadline, draft = Deadline(config.timeout - turn.seconds), self._protocol.draft
        reading = Reading(self._protocol, search, deadline.timer)
        response, began = None, perf_counter()
        try:
            async with deadline:
                response = await self._client.open(request)
                if response.status in config.retry_on:
                    pause = pause_before_retry(response.headers, retries)
                    if pause is not None:
                        return pause
                if response.status >= 300:
                    complaint = await complaint_of(response)
                    if response.status == 422 and self._protocol.steps_down(complaint):
                        return None
                    raise refusal(request, response, complaint)
                await reading.read(response)
        except NETWORK_ERRORS as error:
            if not (draft.closed and draft.complete):
                raise failure(request, error, config.timeout) from None
        finally:
            if response is not None:
                response.release()
        began += deadline.queued
        if turn.first_token_ms is None and reading.first_token is not None:
            turn.first_token_ms = (turn.seconds + reading.first_token - began) * 1000
        turn.seconds += reading.ended - began
        turn.body = reading.body
        return None

    async def _reply(self, turn: _Turn) -> Reply:
        selection, protocol = turn.selection, self._protocol
        if self._config.error and self._config.error.matches:
            await _refuse_marked(self._config.error.matches, protocol.draft.text(), turn.body)
        text = protocol.end_turn(acted=bool(selection.events) or selection.handoff)
        events = self._events(turn)
        if not (text or events) and (held := [c.name for c in protocol.draft.calls if c.withheld]):
            cure = "" if self._config.approve else "; set app.approve to yes or no"
            raise AppError(f"the app only asked for approval to call {held[0]}{cure}")
        coverage = EVERY_TOOL if protocol.shows_every_call else UNWATCHED
        if self._config.tool_calls:
            coverage = selection.coverage()
        nothing = not events and coverage is UNWATCHED
        return Reply(
            text=text,
            observed=NOTHING_OBSERVED if nothing else Observed(events, coverage),
            handoff=selection.handoff if self._endpoint.selectors.handoff else None,
            latency_ms=turn.seconds * 1000,
            first_token_ms=turn.first_token_ms,
        )

    def _events(self, turn: _Turn) -> tuple[Event, ...]:
        selected, draft = turn.selection.events, self._protocol.draft
        if not selected and not draft.calls:
            return ()
        # `tool_calls` may point at the very calls that the protocol shows; each counts once.
        shown = draft.events(turn.number)
        known = {(event.name, as_text(event.args)) for event in shown} if selected else ()
        events = (*shown, *(e for e in selected if (e.name, as_text(e.args)) not in known))
        _check_storable(events)
        return events


async def _refuse_marked(pattern: str, text: str, body: bytes) -> None:
    from sparring.support.patterns import search

    candidates = [text, body.decode(errors="replace")]
    try:
        found = await search(pattern, "i", candidates)
    except BrokenQuestionError as error:
        raise AppError(f"app.error.matches: {error}") from None
    if found:
        raise AppError(f"the reply matches app.error: {excerpt(candidates[found.at])}")


def _check_storable(events: tuple[Event, ...]) -> None:
    for event in events:
        if not isinstance(event.name, str) or not event.name:
            raise AppError("the reply has a tool call with no name")
        if _too_deep([event.args, event.result]):
            raise AppError(f"a tool call is nested past the limit of {limits.NESTING}")
    try:
        msgspec.json.encode(events)
    except UnicodeError:
        whole_text(as_text([[e.name, e.args, e.result, e.error] for e in events]))


def _too_deep(level: list[Any]) -> bool:
    for _ in range(limits.NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return False
        level = [c for v in containers for c in (v.values() if isinstance(v, dict) else v)]
    return True
