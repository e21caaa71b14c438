"""Serve a project on loopback, until told to stop."""

import os
import pkgutil
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from sparring.domain.errors import SetupError, SparringError
from sparring.reports.html import STYLESHEET
from sparring.web import pages
from sparring.web.guard import Guard
from sparring.web.site import Site
from sparring.web.tasks import problems_of

USUAL_PORT = 7727
_LOOPBACK = "127.0.0.1"


class Server:
    """Listens from the moment it is made, so its address can be used at once."""

    def __init__(self, root: Path, port: int | None = None) -> None:
        self._socket = _listen(port)
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/?token={token}"
        self.site = Site(root)
        config = uvicorn.Config(
            Guard(_application(self.site), token, self.site),
            log_level="warning",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(SetupError):
            return _listen(USUAL_PORT)
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise SetupError(f"cannot listen on port {port}: {reason}; try another --port") from None


def _application(site: Site) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await run_in_threadpool(site.warm_up)
        yield
        await run_in_threadpool(site.jobs.stop_all)

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, SparringError):
            missing = isinstance(error, SetupError) and request.method == "GET"
            return site.error(404 if missing else 409, *problems_of(error))
        if isinstance(error, HTTPException):
            return site.error(error.status_code, error.detail)
        return site.error(400, "Part of this address is not valid.")

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.state.site = site
    for kind in (SparringError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    for page in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
        app.include_router(import_module(page.name).router)
    app.mount("/static/shared", StaticFiles(directory=STYLESHEET.parent))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app
