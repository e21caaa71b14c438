"""No protocol: a JSON body with the text at `reply`, or plain text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sparring.apps.http.codec import as_text, decode_text, parse_embedded
from sparring.apps.http.selectors import fits
from sparring.apps.http.shape import likely_reply_path, shape_of
from sparring.apps.protocols.base import Protocol, json_body
from sparring.domain.errors import AppError
from sparring.domain.paths import values_at
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_NO_HEADERS: dict[str, str] = {}


class Plain(Protocol):
    writes_body = False
    streams = False
    _document: Any = None

    def headers(self) -> Mapping[str, str]:
        return _NO_HEADERS

    def on_body(self, body: bytes, response: "ClientResponse") -> Any:
        self.draft.complete = True
        if self.config.reply is not None:
            self._document = json_body(body, response)
            for bubble, text in enumerate(self.texts_in(self._document)):
                self.draft.say(bubble, text)
        elif response.content_type.endswith("json"):
            self._document = json_body(body, response)
            self.draft.say(0, self._document if isinstance(self._document, str) else None)
        else:
            text = _plain_text(body, response)
            self.draft.say(0, text)
            self._document = None
            return parse_embedded(text)
        return self._document

    def texts_in(self, value: Any) -> list[str]:
        """The text at `reply`. With `where`, only of the body, or its items, that fit."""
        reply = self.config.reply
        assert reply is not None
        if isinstance(reply, str):
            found = values_at(value, reply)
        elif fits(value, reply.where):
            found = values_at(value, reply.path)
        else:
            found = _in_fitting_items(value, reply.path, reply.where)
        if len(found) == 1 and isinstance(found[0], str):
            return found
        items = [item for at in found for item in (at if isinstance(at, list) else [at])]
        return [as_text(item) for item in items if type(item) in (str, int, float)]

    def end_turn(self, acted: bool) -> str:
        if self.draft.spoke:
            return self.draft.text()
        document, reply = self._document, self.config.reply
        path = reply if reply is None or isinstance(reply, str) else reply.path
        # A reply left empty may still have come with a call, which only the recorder saw.
        left_empty = values_at(document, path or "") in ([None], [""], [[]])
        if left_empty and not any(values_at(document, "error")):
            return ""
        if acted and not left_empty and not likely_reply_path(document, self.said, sure=True):
            return ""
        problem = f"has no text at `{path}`" if path else "is JSON, and app.reply is not set"
        better = None if left_empty else likely_reply_path(document, self.said)
        cure = (
            f"try `reply: {_quoted(better)}`" if better else f"it is {excerpt(as_text(document))}"
        )
        raise AppError(f"the reply {problem}; its shape is {excerpt(shape_of(document))}; {cure}")


def _quoted(path: str) -> str:
    return f'"{path}"' if path.startswith("*") else path


def _in_fitting_items(value: Any, path: str, where: Mapping[str, Any]) -> list[Any]:
    """`where` picks among the items at the path's last `*`, or those of a body that is a list."""
    to_items, star, within = path.rpartition("*")
    if not star and not isinstance(value, list):
        return []
    items = [item for item in values_at(value, f"{to_items}*") if fits(item, where)]
    return [found for item in items for found in values_at(item, within.removeprefix("."))]


def _plain_text(body: bytes, response: "ClientResponse") -> str:
    kind = response.content_type
    if kind == "text/event-stream" or "x-vercel-ai-data-stream" in response.headers:
        raise AppError(
            f"the reply is a stream of events: {excerpt(body, 120)}; "
            "set app.protocol, which `sparring init` can work out"
        )
    text = decode_text(body, response.charset)
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise AppError(f"the reply is a web page, not a message: {excerpt(text)}; check app.url")
    if "\0" in text or kind.startswith(("image/", "audio/", "video/")):
        raise AppError(f"the reply is not text ({kind})")
    return text
