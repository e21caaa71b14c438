"""The one way out to the network: proxies, certificates, size limits and plain error words."""

import asyncio
import errno
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import aiohttp
from yarl import URL

from sparring.domain import limits


class TooLargeError(aiohttp.ClientError):
    def __init__(self) -> None:
        super().__init__(f"the reply is over the limit of {limits.REPLY_BYTES // 10**6} MB")


class _QueueingConnector(aiohttp.TCPConnector):
    """Waits for a free file descriptor where the process has run out. Nothing was sent yet."""

    async def connect(self, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
        while True:
            try:
                return await super().connect(*args, **kwargs)
            except OSError as error:
                if error.errno not in (errno.EMFILE, errno.ENFILE):
                    raise
                await asyncio.sleep(0.05)


def new_session() -> aiohttp.ClientSession:
    """A session with no cookies, deadline or connection limit: callers own those."""
    return aiohttp.ClientSession(
        # Servers close idle connections after as little as 2 s, and a request that meets that
        # close cannot be sent again.
        connector=_QueueingConnector(limit=0, keepalive_timeout=1),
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
