"""The one way out to the network: proxies, certificates, size limits and plain error words."""

import asyncio
import errno
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from sparring.domain import limits
from sparring.support.descriptors import conversations_at_once

_LONGEST_SHORTAGE = 300


class TooLargeError(aiohttp.ClientError):
    def __init__(self) -> None:
        super().__init__(f"the reply is over the limit of {limits.REPLY_BYTES // 10**6} MB")


class Deadline:
    """A request's time limit, whose clock stops while it queues for a connection."""

    def __init__(self, seconds: float) -> None:
        self.timer = asyncio.timeout(seconds)
        self.queued = 0.0

    async def __aenter__(self) -> None:
        await self.timer.__aenter__()
        self._token = _deadline.set(self)

    async def __aexit__(self, *raised: Any) -> None:
        _deadline.reset(self._token)
        await self.timer.__aexit__(*raised)


_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


async def _off_the_clock(wait: Awaitable[object]) -> None:
    deadline = _deadline.get()
    if deadline is None or deadline.timer.expired() or (due := deadline.timer.when()) is None:
        await wait
        return
    deadline.timer.reschedule(None)
    began = time.monotonic()
    await wait
    waited = time.monotonic() - began
    deadline.queued += waited
    deadline.timer.reschedule(due + waited)


class _QueueingConnector(aiohttp.TCPConnector):
    """Keeps within the limit on open files: past it, requests wait their turn, still unsent."""

    def __init__(self) -> None:
        # Servers close idle connections after as little as 2 s, and a request that meets that
        # close cannot be sent again.
        super().__init__(limit=0, keepalive_timeout=1)
        self._most_open = 2 * conversations_at_once()
        self._places = asyncio.Semaphore(self._most_open)

    async def connect(self, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
        place = self._places.acquire()
        await (_off_the_clock(place) if self._places.locked() else place)
        try:
            connection = await super().connect(*args, **kwargs)
        except BaseException:
            self._places.release()
            raise
        connection.add_callback(self._places.release)
        return connection

    async def _create_connection(self, *args: Any, **kwargs: Any) -> ResponseHandler:
        idle = self._conns.values()  # no public call reaches them, and each holds a descriptor
        if len(self._acquired) + sum(map(len, idle)) > self._most_open and any(idle):
            max(idle, key=len).popleft()[0].abort()
            await asyncio.sleep(0)
        began = time.monotonic()
        while True:  # the app's own code, or another run, may have taken what was left
            try:
                return await super()._create_connection(*args, **kwargs)
            except OSError as error:
                out_of_files = error.errno in (errno.EMFILE, errno.ENFILE)
                if not out_of_files or time.monotonic() - began > _LONGEST_SHORTAGE:
                    raise
                await _off_the_clock(asyncio.sleep(0.05))


def new_session() -> aiohttp.ClientSession:
    """A session with no cookies and no deadline: callers own those."""
    return aiohttp.ClientSession(
        connector=_QueueingConnector(),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    )


def proxy_for(url: URL) -> str | None:
    """The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for this address.

    aiohttp's `trust_env` would read them in a thread on every request, and send `.netrc` logins.
    """
    return _proxy(url.scheme, url.host or "", url.port)


@lru_cache(maxsize=256)
def _proxy(scheme: str, host: str, port: int | None) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(f"{host}:{port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    """The whole body, counted at its expanded size."""
    chunks, size = [], 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if size > limits.REPLY_BYTES:
            raise TooLargeError
        chunks.append(chunk)
    return b"".join(chunks)


def url_problem(address: str) -> str | None:
    """Why this is no HTTP address, or None when it is one."""
    try:
        url = URL(address)
        if url.scheme in ("http", "https") and url.host and url.port and " " not in url.host:
            return None
    except ValueError:
        pass
    return "it is not an HTTP address; write it as http://localhost:3000/path"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to be left alone for."""
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["Retry-After"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time())
    return None
