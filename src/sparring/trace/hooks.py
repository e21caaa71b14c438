"""`record`: hooks each framework, whether it was imported before the call or is imported after."""

from __future__ import annotations

from functools import cache, partial, wraps

from sparring.trace import inventory
from sparring.trace.carry import carry_into_pools, carry_into_threads
from sparring.trace.importing import when_imported
from sparring.trace.logs import watch_logging
from sparring.trace.servers import serve_asgi, serve_wsgi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_hooked: list[type] = []


def record(app: Any = None, *, reads: Iterable[str] = (), writes: Iterable[str] = ()) -> Any:
    """Let Sparring see what this app does during a run.

    Starlette, FastAPI, Flask, Django, and whatever uvicorn or wsgiref serves, need only `record()`.
    For any other ASGI or WSGI app, serve what `record(app)` returns. `reads` and `writes` declare
    the names that the app marks with `read` and `wrote`, so that their absence can be told.
    """
    inventory.recording = True
    for kind, names in (("read", reads), ("write", writes)):
        inventory.names[kind].update([names] if isinstance(names, str) else map(str, names))
    hook_runtime()
    _hook_frameworks()
    return app if app is None or isinstance(app, tuple(_hooked)) else _wrap_app(app)


@cache
def hook_runtime() -> None:
    when_imported("logging", "Logger", watch_logging)
    when_imported("threading", "Thread", carry_into_threads)
    when_imported("concurrent.futures.thread", "ThreadPoolExecutor", carry_into_pools)


@cache
def _hook_frameworks() -> None:
    when_imported("starlette.applications", "Starlette", _hook_asgi)
    when_imported("flask.app", "Flask", _hook_wsgi)
    when_imported("django.core.handlers.wsgi", "WSGIHandler", _hook_wsgi)
    when_imported("django.core.handlers.asgi", "ASGIHandler", _hook_asgi)
    # uvicorn puts this around every app that it serves, unless told `--no-proxy-headers`.
    when_imported("uvicorn.middleware.proxy_headers", "ProxyHeadersMiddleware", _hook_asgi)
    when_imported("wsgiref.handlers", "BaseHandler", _hook_wsgiref)


def _wrap_app(app: Any) -> Any:
    from inspect import iscoroutinefunction

    if not callable(app):
        raise TypeError(f"sparring.record takes an ASGI or WSGI app, not a {type(app).__name__}")
    is_asgi = iscoroutinefunction(app) or iscoroutinefunction(type(app).__call__)
    return _AsgiApp(app) if is_asgi else _WsgiApp(app)


class _App:
    def __init__(self, app: Any) -> None:
        self._app = app

    def __getattr__(self, name: str) -> Any:
        return getattr(self._app, name)


class _AsgiApp(_App):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        return await serve_asgi(self._app, scope, receive, send)


class _WsgiApp(_App):
    def __call__(self, environ: Any, start_response: Any) -> Any:
        return serve_wsgi(self._app, environ, start_response)


def _hook_asgi(app_class: Any) -> None:
    original = app_class.__call__

    @wraps(original)
    async def call(app: Any, scope: Any, receive: Any, send: Any) -> Any:
        return await serve_asgi(partial(original, app), scope, receive, send)

    app_class.__call__ = call
    _hooked.append(app_class)


def _hook_wsgi(app_class: Any) -> None:
    original = app_class.__call__

    @wraps(original)
    def call(app: Any, environ: Any, start_response: Any) -> Any:
        return serve_wsgi(partial(original, app), environ, start_response)

    app_class.__call__ = call
    _hooked.append(app_class)


def _hook_wsgiref(handler_class: Any) -> None:
    original = handler_class.run

    @wraps(original)
    def run(handler: Any, application: Any) -> Any:
        return original(handler, _WsgiApp(application))

    handler_class.run = run
