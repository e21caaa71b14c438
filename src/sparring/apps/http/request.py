"""A request's address, headers and body, from their templates."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from multidict import CIMultiDict
from yarl import URL

from sparring.apps.http.codec import as_text
from sparring.apps.http.placeholders import (
    LEFT_OUT,
    PLACEHOLDER,
    Scope,
    compile_text,
    missing_data,
    names_in,
)
from sparring.domain.base import Value
from sparring.domain.errors import AppError

CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_FORM = "application/x-www-form-urlencoded"
_encode = msgspec.json.Encoder().encode
_percent_encode = partial(quote, safe="")


class Request(Value, frozen=True):
    method: str
    url: URL
    headers: CIMultiDict[str]
    body: bytes | None
    shown: str
    """The address as the user wrote it. A secret in it is still whole, so it can be redacted."""


class RequestTemplate:
    def __init__(self, method: str, url: str, headers: Mapping[str, str]) -> None:
        self._method, self._shown = method, url
        self._url = _compile_url(url)
        self._fixed = CIMultiDict({k: v.strip() for k, v in headers.items() if not names_in(v)})
        self._varying = [
            (name, compile_text(value.strip(), _header_text))
            for name, value in headers.items()
            if names_in(value)
        ]
        self._content_type = self._fixed.get("Content-Type", "").lower()

    def fill(self, scope: Scope, body: Any, extra_headers: Mapping[str, str]) -> Request:
        """`body` is a filled value, or None for no body."""
        try:
            return self._fill(scope, body, extra_headers)
        except (ValueError, TypeError) as error:
            kind = type(error).__name__  # its message may hold a secret, re-encoded
            raise AppError(
                f"a placeholder's value cannot be sent to {self._shown}: {kind}"
            ) from None

    def _fill(self, scope: Scope, body: Any, extra_headers: Mapping[str, str]) -> Request:
        url, headers = self._url(scope), self._fixed.copy()
        for name, fill in self._varying:
            if (value := fill(scope)) is not LEFT_OUT:
                headers[name] = value
        if extra_headers:
            headers.update(extra_headers)
        if body is None or body is LEFT_OUT:
            return Request(self._method, url, headers, None, self._shown)
        if self._method == "GET":
            return Request("GET", url.extend_query(_fields(body)), headers, None, self._shown)
        content_type, encoded = self._encode(body)
        headers.setdefault("Content-Type", content_type)
        return Request(self._method, url, headers, encoded, self._shown)

    def _encode(self, body: Any) -> tuple[str, bytes]:
        if isinstance(body, str) and "json" not in self._content_type:
            return "text/plain; charset=utf-8", body.encode()
        if isinstance(body, dict) and self._content_type.startswith(_FORM):
            return _FORM, urlencode(_fields(body)).encode()
        return "application/json", _encode(body)


def origin_of(template: str) -> str:
    """An address as it was written, up to its path."""
    return "/".join(template.partition("?")[0].split("/")[:3])


def _fields(body: Mapping[str, Any]) -> dict[str, str]:
    return {key: as_text(value) for key, value in body.items()}


def _header_text(text: str) -> str:
    """A line break would end the header, so control characters are percent-encoded."""
    return CONTROL.sub(lambda found: quote(found[0]), text)


def _compile_url(template: str) -> Callable[[Scope], URL]:
    names = PLACEHOLDER.findall(template)
    if not names:
        fixed = URL(template)
        return lambda _: fixed
    # Normalise the user's own part once. Afterwards nothing is, so a message of ".." stays text.
    marks = iter(range(len(names)))
    marked = URL(PLACEHOLDER.sub(lambda _: f"sparring-{next(marks)}-slot", template))
    normal = re.sub(
        r"sparring-(\d+)-slot",
        lambda m: f"{{{{{names[int(m[1])]}}}}}",
        str(marked.with_fragment(None)),
    )
    path, _, query = normal.partition("?")
    segments = [(text, compile_text(text, _percent_encode)) for text in path.split("/")]
    pairs = [
        (key + equals, compile_text(value, _percent_encode))
        for key, equals, value in (_split_pair(pair) for pair in query.split("&") if pair)
    ]

    def fill(scope: Scope) -> URL:
        kept = []
        for text, segment in segments:
            if (value := segment(scope)) is not LEFT_OUT:
                kept.append(value)
            elif "thread" not in (wanted := names_in(text)):
                raise missing_data(min(wanted))
        asked = [key + value for key, part in pairs if (value := part(scope)) is not LEFT_OUT]
        return URL("/".join(kept) + ("?" if asked else "") + "&".join(asked), encoded=True)

    return fill


def _split_pair(pair: str) -> tuple[str, str, str]:
    key, equals, value = pair.partition("=")
    return ("", "", pair) if names_in(key) else (key, equals, value)
