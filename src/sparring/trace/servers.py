"""Runs each ASGI or WSGI request inside its scope."""

from __future__ import annotations

import sys

from sparring.trace import inventory
from sparring.trace.background import off_loop
from sparring.trace.carry import carry_into_tasks
from sparring.trace.logs import report_unhandled
from sparring.trace.scope import Scope, Turn, current, run_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

HEADER = "x-sparring-ticket"
_ASGI_HEADER = HEADER.encode()
_SEEN = "sparring.seen"  # one request can pass several hooks, as when an app is mounted in another

_PROBED = (200, "200 OK", b"")
_REFUSED = (
    403,
    "403 Forbidden",
    b"This request asked for Sparring's sandbox, which could not be set up. The app and Sparring "
    b"need the same SPARRING_KEY, and the app must be able to reach recorder.url.",
)


def _enclosing_turn(ticket: str) -> Turn | None:
    """A turn's code may call an app in this process: one mounted in it, or by a test client."""
    turn = current.get()
    if isinstance(turn, Turn) and turn.busy and ticket in ("", turn.ticket) and turn.hold():
        return turn
    return None


def _admit(ticket: str) -> Scope | tuple[int, str, bytes]:
    """The request's scope, or the response that it gets in place of the app's."""
    probing = ticket.startswith("v1;probe;")
    _load_django_views()
    try:
        from sparring.trace.link import open_turn

        turn = open_turn(ticket)
    except Exception:
        turn = None
    if turn is None:
        return _REFUSED if probing or ticket.startswith("v1;isolate;") else Scope()
    if probing:
        _answer_probe(turn)
        return _PROBED
    turn.ticket = ticket
    return turn


def _load_django_views() -> None:
    """Django leaves that to the first request. But a probe must list their tools, and a queue's
    worker that they start is not that turn's work."""
    try:
        if (urls := sys.modules.get("django.urls")) and sys.modules["django.apps"].apps.ready:
            _ = urls.get_resolver().url_patterns
    except Exception:
        return  # the request will meet it again, and Django will report it


def _answer_probe(turn: Turn) -> None:
    try:
        turn.link.send({"op": "specs", "tools": inventory.specs()})
    finally:
        turn.release()


async def serve_asgi(app: Callable[..., Any], request: Any, receive: Any, send: Any) -> Any:
    if request["type"] == "lifespan" or _SEEN in request:
        return await app(request, receive, send)
    request[_SEEN] = True
    ticket = ""
    for name, value in request.get("headers", ()):
        if name == _ASGI_HEADER:
            ticket = value.decode("latin-1")
    scope = _enclosing_turn(ticket) or (await _admit_async(ticket) if ticket else Scope())
    if isinstance(scope, tuple):
        headers = [(b"content-type", b"text/plain")]
        await send({"type": "http.response.start", "status": scope[0], "headers": headers})
        return await send({"type": "http.response.body", "body": scope[2]})
    token = current.set(scope)
    try:
        return await app(request, receive, send)
    except Exception as error:
        report_unhandled(error)
        raise
    finally:
        current.reset(token)
        scope.release()


async def _admit_async(ticket: str) -> Any:
    import asyncio

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # trio
        return _admit(ticket)
    admission = asyncio.ensure_future(off_loop(_admit, ticket))
    try:
        scope = await asyncio.shield(admission)
    except asyncio.CancelledError:
        admission.add_done_callback(_let_go)
        raise
    if isinstance(scope, Turn):
        carry_into_tasks(loop)
    return scope


def _let_go(admission: Any) -> None:
    if not admission.cancelled() and isinstance(scope := admission.result(), Scope):
        scope.release()


def serve_wsgi(app: Callable[..., Any], environ: dict[str, Any], start_response: Any) -> Any:
    if _SEEN in environ:
        return app(environ, start_response)
    environ[_SEEN] = True
    ticket = environ.get("HTTP_X_SPARRING_TICKET", "")
    scope = _enclosing_turn(ticket) or (_admit(ticket) if ticket else Scope())
    if isinstance(scope, tuple):
        start_response(scope[1], [("Content-Type", "text/plain")])
        return [scope[2]]
    try:
        body = _step(scope, app, environ, start_response)
    except BaseException:
        scope.release()
        raise
    if type(body) is list or type(body) is environ.get("wsgi.file_wrapper"):
        scope.release()
        return body
    return _Body(scope, body)


def _step(scope: Scope, work: Callable[..., Any], *args: Any) -> Any:
    try:
        return run_in(scope, work, *args)
    except Exception as error:
        run_in(scope, report_unhandled, error)
        raise


class _Body:
    """A WSGI response that may still run the app's code as it is read and closed."""

    def __init__(self, scope: Scope, body: Iterable[bytes]) -> None:
        self._scope, self._body = scope, body
        self._closed = False

    def __iter__(self) -> Iterator[bytes]:
        chunks = _step(self._scope, iter, self._body)
        while (chunk := _step(self._scope, next, chunks, None)) is not None:
            yield chunk

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            if hasattr(self._body, "close"):
                _step(self._scope, self._body.close)
        finally:
            self._scope.release()

    __del__ = close  # middleware that forgets `close` must not leave a turn open for ever
