"""What every protocol does: write one conversation's requests, and read its replies."""

from collections.abc import Callable, Mapping
from os import urandom
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.apps.http.codec import as_text, decode_text, parse_json
from sparring.apps.http.framing import Framer, ServerSentEvents
from sparring.apps.http.placeholders import Scope
from sparring.apps.protocols.draft import Draft
from sparring.domain.config.app import AppConfig
from sparring.domain.errors import AppError
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from aiohttp import ClientResponse

ACCEPT_STREAM = {"Accept": "text/event-stream, application/json"}
ANY_MODEL = "default"
"""The model asked for where a protocol wants one; `extra_body` names another."""


class Protocol:
    """One conversation. Handlers index events freely: the reader reports one of the wrong form."""

    writes_body: ClassVar[bool] = True
    streams: ClassVar[bool] = True
    shows_every_call: ClassVar[bool] = False
    asks_approval: ClassVar[bool] = False

    def __init__(self, config: AppConfig, scope: Scope, learnt: dict[str, Any]) -> None:
        """`learnt` is shared by the run's conversations, for what they find out about the app."""
        self.config, self.scope, self.learnt = config, scope, learnt
        self.draft = Draft()

    @staticmethod
    def recognises(first: dict[str, Any]) -> bool:
        """Whether a reply's JSON body, or the first event of its stream, is of this protocol."""
        return False

    @property
    def said(self) -> str:
        """The user's newest message."""
        return self.scope.messages[-1].text

    def begin_turn(self) -> None:
        self.draft = Draft()

    def headers(self) -> Mapping[str, str]:
        return ACCEPT_STREAM

    def body(self) -> dict[str, Any]:
        raise NotImplementedError

    def steps_down(self, complaint: bytes) -> bool:
        """Whether an HTTP 422 only asks for another form of this protocol, to be sent now."""
        return False

    def stream(self, start: bytes, response: "ClientResponse") -> "Stream | None":
        """How to read a body that starts this way, or None to read it whole."""
        if start.startswith((b"{", b"[", b"<")):
            return None
        return ServerSentEvents(), self.on_data

    def on_data(self, data: bytes) -> Any:
        """Take one event off the wire, and return it parsed."""
        if data == b"[DONE]":
            return self.on_done()
        if event := parse_json(data):  # `{}` is a keep-alive
            self.on_event(event)
        return event

    def on_done(self) -> None:
        """`[DONE]`, which closes only some protocols' streams."""

    def on_event(self, event: Any) -> None:
        raise NotImplementedError

    def on_body(self, body: bytes, response: "ClientResponse") -> Any:
        """Take a reply that was not streamed, and return it parsed."""
        document = json_body(body, response)
        if isinstance(document, list):
            for event in document:
                self.on_event(event)
        else:
            self.on_document(document)
        return document

    def on_document(self, document: Any) -> None:
        self.on_event(document)

    def on_end(self, cut: bool) -> None:
        """The stream has ended; if `cut`, in the middle of an event."""

    def goes_on(self) -> bool:
        """Whether this turn needs another request, such as the answer to an approval."""
        return False

    def end_turn(self, acted: bool) -> str:
        """The reply's text. `acted` says that the selectors found a call or a handoff."""
        return self.draft.text()


class KeepsHistory(Protocol):
    """A protocol whose client sends back more than the text of earlier replies."""

    def __init__(self, config: AppConfig, scope: Scope, learnt: dict[str, Any]) -> None:
        super().__init__(config, scope, learnt)
        self.history: list[dict[str, Any]] = []
        self.approves = config.approve == "yes"


Stream = tuple[Framer, Callable[[bytes], Any]]


def new_id() -> str:
    return urandom(12).hex()


def json_body(body: bytes, response: "ClientResponse") -> Any:
    try:
        return parse_json(body)
    except ValueError:
        text = decode_text(body, response.charset)
    try:
        return parse_json(text)
    except ValueError:
        kind = response.content_type
        cure = "; for a stream, set app.protocol" if kind == "text/event-stream" else ""
        raise AppError(
            f"the reply is not JSON ({kind}): {excerpt(text) or 'empty'}{cure}"
        ) from None


def app_failed(error: Any) -> AppError:
    """An error that came inside HTTP 200, as text or as `{message}`."""
    message = error.get("message") or error if isinstance(error, dict) else error
    return AppError(f"the app reported an error: {excerpt(as_text(message))}")
