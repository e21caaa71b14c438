"""Let in only the person who was given the address, and only from the app's own pages."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sparring.web.site import Site

_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::(\d{1,5}))?")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",  # with `no-referrer`, forms would send `Origin: null`
    "x-content-type-options": "nosniff",
    "cache-control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, site: Site) -> None:
        self._app, self._token, self._site = app, token, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, added = Request(scope), dict(_HEADERS)
        # Cookies ignore ports, so two projects' servers need two names.
        cookie = f"sparring-{scope['server'][1]}"
        refusal = self._refusal(request, cookie)
        if not refusal and self._is_token(request.query_params.get("token")):
            added["set-cookie"] = f"{cookie}={self._token}; HttpOnly; SameSite=Lax; Path=/"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(added)
            await send(message)

        respond = self._site.error(403, refusal, is_stranger=True) if refusal else self._app
        return await respond(scope, receive, send_with_headers)

    def _refusal(self, request: Request, cookie: str) -> str | None:
        host = request.headers.get("host", "")
        if not _HOST.fullmatch(host):
            return "Sparring answers only at 127.0.0.1 and localhost."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This request came from another site, so it was refused."
        given = request.query_params.get("token"), request.cookies.get(cookie)
        if request.scope["path"].startswith("/static/") or any(map(self._is_token, given)):
            return None
        return "Open the whole address that `sparring ui` printed, with its token."

    def _is_token(self, given: str | None) -> bool:
        return compare_digest((given or "").encode(errors="replace"), self._token.encode())
