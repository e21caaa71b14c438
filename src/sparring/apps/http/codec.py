"""JSON as apps write it."""

import json
from typing import Any

import msgspec

from sparring.domain.errors import AppError

_decode = msgspec.json.Decoder().decode


def parse_json(source: bytes | str) -> Any:
    """Raises `ValueError`. Text in the result may hold lone surrogates: see `whole_text`."""
    try:
        try:
            return _decode(source)
        except ValueError:
            # Apps do send what msgspec refuses: half an emoji in a delta, NaN, a byte order mark.
            return json.loads(source if isinstance(source, str) else source.decode("utf-8-sig"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_embedded(value: Any) -> Any:
    """An object or list that was sent as JSON text, parsed. Anything else, unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return parse_json(value)
        except ValueError:
            pass
    return value


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def decode_text(body: bytes, charset: str | None) -> str:
    try:
        return body.decode(charset or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise AppError(f"the reply is not valid {charset or 'UTF-8'} text: {error}") from None


def whole_text(text: str) -> str:
    """Rejoins characters that a stream cut in two. Refuses a half that has no partner."""
    try:
        text.encode()
        return text
    except UnicodeError:
        pass
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise AppError(
            "the reply holds half of a character (a lone surrogate); "
            "the app probably cuts text in the middle of an emoji"
        ) from None
