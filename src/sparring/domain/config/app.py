"""The keys of `app`: the thing under test."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc
from sparring.domain.config.assistant import AssistantConfig, ToolSet

ProtocolName = Literal["openai", "responses", "anthropic", "vercel", "ag-ui", "a2a", "sse"]
Method = Literal["POST", "GET", "PUT", "PATCH", "DELETE"]
Where = Annotated[dict[str, Any], doc("Fields that an item or stream event must have.")]


class ReplySelector(Settings, frozen=True, kw_only=True):
    path: Annotated[Text, doc("Where the text is.")]
    where: Where = {}
    until: Annotated[dict[str, Any], doc("Fields of the event that closes a whole stream.")] = {}


class ToolCallSelector(Settings, frozen=True, kw_only=True):
    path: Annotated[str, doc("Where the calls are.")] = ""
    where: Where = {}
    name: Annotated[Text | None, doc("Where a call's name is.")] = None
    args: Annotated[Text | None, doc("Where a call's arguments are.")] = None


class ErrorSelector(Settings, frozen=True, kw_only=True):
    where: Where = {}
    matches: Annotated[Text | None, doc("A JavaScript pattern that marks a failure.")] = None


class HandoffDetector(Settings, frozen=True, kw_only=True):
    """How a transfer to a person shows. Without it, the judge looks for one."""

    tool: Annotated[Text | None, doc("A call of this tool is a handoff.")] = None
    path: Annotated[Text | None, doc("A true value at this path of the reply is a handoff.")] = None
    matches: Annotated[Text | None, doc("A reply that matches this pattern is a handoff.")] = None


class Step(Settings, frozen=True, kw_only=True):
    """A request, or a function, that runs before or after each trial."""

    url: Annotated[Text | None, doc("The address to call, or a path on the app's server.")] = None
    method: Annotated[Method, doc("The HTTP method.")] = "POST"
    headers: Annotated[dict[str, str], doc("The request's headers.")] = {}
    body: Annotated[Any, doc("The JSON body.")] = None
    save: Annotated[dict[str, str], doc("Paths in the response to keep as `{{saved.NAME}}`.")] = {}
    python: Annotated[Text | None, doc("A function to call instead, as module:function.")] = None


class AppConfig(ToolSet, frozen=True, kw_only=True):
    """The app under test: exactly one of `url`, `python` and `assistant`."""

    url: Annotated[Text | None, doc("The chat endpoint.")] = None
    python: Annotated[Text | None, doc("A function, as module:function.")] = None
    assistant: Annotated[AssistantConfig | None, doc("An assistant for Sparring to host.")] = None
    protocol: Annotated[ProtocolName | None, doc("The wire format that the app speaks.")] = None
    method: Annotated[Method, doc("The HTTP method.")] = "POST"
    headers: Annotated[dict[str, str], doc("The request's headers.")] = {}
    body: Annotated[Any, doc("The request's body, with placeholders.")] = None
    first_body: Annotated[Any, doc("The body of a conversation's first request.")] = None
    extra_body: Annotated[dict[str, Any], doc("Fields to add to a protocol's own body.")] = {}
    reply: Annotated[Text | ReplySelector | None, doc("Where the reply's text is.")] = None
    tool_calls: Annotated[Text | ToolCallSelector | None, doc("Where the reply lists calls.")] = (
        None
    )
    error: Annotated[ErrorSelector | None, doc("How a failure inside HTTP 200 shows.")] = None
    thread: Annotated[Text | None, doc("Where the reply has the id that the app issues.")] = None
    handoff: Annotated[HandoffDetector | None, doc("How a transfer to a person shows.")] = None
    timeout: Annotated[float, Meta(gt=0), doc("Seconds to wait for a whole reply.")] = 60
    setup: Annotated[tuple[Step, ...], doc("Steps before each trial.")] = ()
    teardown: Annotated[tuple[Step, ...], doc("Steps after each trial.")] = ()
    rate: Annotated[Text | None, doc("The most requests to send, as `30/min`.")] = None
    retry_on: Annotated[tuple[int, ...], doc("Statuses after which a request is sent again.")] = ()
    known_tools: Annotated[tuple[Text, ...] | None, doc("The names of the app's tools.")] = None
    approve: Annotated[
        Literal["yes", "no"] | None, doc("The answer to a tool that asks for approval.")
    ] = None
