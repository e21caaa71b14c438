"""A tool that the sandbox offers, and the real sides that one can have."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, get_type_hints

import aiohttp
import msgspec
from yarl import URL

from sparring.domain.base import Value
from sparring.domain.ports import ToolSpec
from sparring.domain.sentences import as_json
from sparring.support.functions import call_function
from sparring.support.http import proxy_for, read_body
from sparring.support.text import excerpt
from sparring.trace.schemas import revive
from sparring.trace.values import plain

RealSide = Callable[[dict[str, Any]], Awaitable[Any]]


class Tool(Value, frozen=True):
    spec: ToolSpec
    run: RealSide | None = None
    timeout: float = 60


class ToolFailedError(Exception):
    """A real tool reported a failure, in its own words."""


async def run_function(function: Callable[..., Any], args: dict[str, Any]) -> Any:
    """Arguments become the dates, enums and models that the function's hints ask for."""
    hints: dict[str, Any] = {}
    with suppress(NameError, TypeError):  # a name that only type checkers import; a partial
        hints = get_type_hints(function)
    given = {name: revive(value, hints.get(name)) for name, value in deepcopy(args).items()}
    return plain(await call_function(function, **given))


async def post_to_url(
    http: aiohttp.ClientSession, url: URL, headers: dict[str, str], args: dict[str, Any]
) -> Any:
    async with http.post(
        url, json=args, headers=headers, proxy=proxy_for(url), allow_redirects=False
    ) as response:
        body = await read_body(response)
    if not 200 <= response.status < 300:
        raise ToolFailedError(f"HTTP {response.status}: {excerpt(body)}")
    return json_or_text(body.decode(errors="replace"))


def json_or_text(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text


def as_text(result: Any) -> str:
    """A result as a model is shown it."""
    return result if isinstance(result, str) else as_json(result)
