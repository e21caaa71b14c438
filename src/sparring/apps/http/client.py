"""One trial's way to the app: its cookies, the redirects it follows, and words for failures."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp
from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from sparring.apps.http.placeholders import Scope
from sparring.apps.http.request import Request
from sparring.domain.errors import AppError
from sparring.support.http import TooLargeError, proxy_for
from sparring.support.text import excerpt

_MOST_REDIRECTS = 5
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SHORTEST_TOKEN = 8
_LONGEST_COMPLAINT = 8192
_CURES = {
    401: "check the key in the headers",
    404: "check the address's path",
    405: "check the address's path, and the method",
    429: "set app.rate, or app.retry_on: [429]",
}


class Client:
    def __init__(self, http: aiohttp.ClientSession, scope: Scope) -> None:
        self.scope = scope
        self._http = http
        self._jar: aiohttp.CookieJar | None = None

    async def open(self, request: Request, *, see_other: bool = False) -> aiohttp.ClientResponse:
        """The response, with its body unread. Follows only redirects within the same origin.

        `see_other` also follows those that turn into a GET, as a log-in form's do. For a message
        they are not followed: the page that they lead to is not its reply.
        """
        for _ in range(_MOST_REDIRECTS):
            response = await self.send_once(request)
            turns_into_get = see_other and response.status in (301, 302, 303)
            if not turns_into_get and response.status not in (307, 308):
                return response
            target = _redirect_target(response)
            if target is None or not same_origin(target, request.url):
                return response
            response.release()
            request = replace(request, url=target)
            if turns_into_get:
                request = replace(request, method="GET", body=None)
        raise AppError(f"{request.shown} redirects in a circle")

    async def send_once(self, request: Request) -> aiohttp.ClientResponse:
        url, headers = request.url, request.headers
        if self._jar is not None:
            headers = _with_cookies(headers, self._jar, url)
        response = await self._http.request(
            request.method,
            url,
            headers=headers,
            data=request.body,
            proxy=proxy_for(url),
            allow_redirects=False,
            middlewares=None if request.method == "POST" else (_never_resend,),
        )
        if response.status >= 500:
            _never_reuse(response)
        if "Set-Cookie" in response.headers:
            if self._jar is None:
                self._jar = _new_jar(url)
            self._jar.update_cookies_from_headers(response.headers.getall("Set-Cookie"), url)
        return response

    def conceal(self, message: str) -> str:
        """An error as it may be stored: valid text, without the tokens that `setup` saved."""
        for name, value in self.scope.saved.items():
            if isinstance(value, str) and len(value) >= _SHORTEST_TOKEN:
                message = message.replace(value, f"{{{{saved.{name}}}}}")
        return message.encode(errors="backslashreplace").decode()


def _new_jar(url: URL) -> aiohttp.CookieJar:
    """`unsafe` admits IP addresses. Like a browser, it sends Secure cookies to loopback."""
    trusted = [url.origin()] if url.host in _LOOPBACK else []
    return aiohttp.CookieJar(unsafe=True, quote_cookie=False, treat_as_secure_origin=trusted)


def _with_cookies(headers: CIMultiDict[str], jar: aiohttp.CookieJar, url: URL) -> CIMultiDict[str]:
    """Each cookie goes back exactly as it was set. The jar alone would add or drop quotes."""
    cookies = jar.filter_cookies(url)
    if not cookies:
        return headers
    as_set = {(cookie.key, cookie.value): cookie.coded_value for cookie in jar}
    pairs = [f"{name}={as_set.get((name, c.value), c.value)}" for name, c in cookies.items()]
    given = [pair.strip() for pair in headers.get("Cookie", "").split(";")]
    headers = headers.copy()
    headers["Cookie"] = "; ".join(
        [pair for pair in given if pair and pair.partition("=")[0] not in cookies] + pairs
    )
    return headers


def _never_reuse(response: aiohttp.ClientResponse) -> None:
    """After a crash uvicorn closes the connection unannounced, which would break its next user.

    A short response's connection is back in the pool by now, where no public call reaches it.
    """
    protocol = getattr(response, "_protocol", None)
    if protocol is not None:
        protocol.force_close()
        if response.connection is None:
            protocol.close()


async def _never_resend(
    request: aiohttp.ClientRequest,
    send: Callable[[aiohttp.ClientRequest], Awaitable[aiohttp.ClientResponse]],
) -> aiohttp.ClientResponse:
    """aiohttp repeats a GET, PUT or DELETE after these errors, though the app may have acted."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


def same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def _redirect_target(response: aiohttp.ClientResponse) -> URL | None:
    try:
        return response.url.join(URL(response.headers["Location"]))
    except (KeyError, ValueError):
        return None


async def complaint_of(response: aiohttp.ClientResponse) -> bytes:
    """The start of a body that is not a reply."""
    body = b""
    with suppress(aiohttp.ClientError):  # the status is the news
        while len(body) < _LONGEST_COMPLAINT and (chunk := await response.content.readany()):
            body += chunk
    return body


def refusal(request: Request, response: aiohttp.ClientResponse, complaint: bytes) -> AppError:
    """The error for a status other than 2xx."""
    said = f"{request.shown} answered HTTP {response.status}"
    if response.status < 400 and (target := response.headers.get("Location")):
        return AppError(
            f"{said}, a redirect to {excerpt(target.partition('?')[0])} that was not followed; "
            "if the app is there, put that address in `url`"
        )
    cure = _CURES.get(response.status, "")
    return AppError(f"{said}: {excerpt(complaint) or response.reason}{cure and '; '}{cure}")


def failure(request: Request, error: Exception, timeout: float) -> AppError:
    """A network failure in plain words. aiohttp's own would show the address re-encoded."""
    where = request.shown
    if isinstance(error, TimeoutError):
        return AppError(
            f"{where} timed out: no whole reply within {timeout:g} s; "
            "raise app.timeout if it is just slow"
        )
    if isinstance(error, TooLargeError):
        return AppError(str(error))
    if isinstance(error, aiohttp.ClientSSLError):
        return AppError(
            f"cannot make a secure connection to {where}: {error.args[-1]}; "
            "for a certificate of your own, set SSL_CERT_FILE"
        )
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return AppError(f"the proxy did not connect to {where}; check HTTPS_PROXY and NO_PROXY")
    if isinstance(error, aiohttp.ClientConnectorError):
        known = error.errno is not None and error.errno > 0
        reason = os.strerror(error.errno or 0) if known else error.strerror or "no connection"
        return AppError(f"cannot reach {where}: {reason}; is the app running?")
    if isinstance(error, aiohttp.ClientResponseError):
        return AppError(f"{where} did not answer in valid HTTP: {excerpt(error.message)}")
    if isinstance(error, aiohttp.ClientPayloadError):
        return AppError(f"the reply from {where} broke off: {excerpt(str(error))}")
    if isinstance(error, ValueError):
        return AppError(f"the request to {where} cannot be written: {type(error).__name__}")
    return AppError(f"{where} closed the connection before its reply was complete")


NETWORK_ERRORS = (aiohttp.ClientError, OSError)
"""`TimeoutError` is among them."""
