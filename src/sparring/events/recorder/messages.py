"""What a recorder sends, in Python and in Node."""

from typing import Any, Literal

from sparring.domain.base import Value
from sparring.domain.ports import ToolSpec
from sparring.domain.transcript import EventKind


class _Message(Value, frozen=True, tag_field="op"):
    pass


class Mark(_Message, frozen=True, tag="event"):
    kind: Literal["read", "write", "error"]
    name: str
    args: Any = None


class Call(_Message, frozen=True, tag="call"):
    """A tool has started, outside the sandbox."""

    id: int
    name: str
    args: Any = None


class Ask(_Message, frozen=True, tag="ask"):
    """A tool waits for the sandbox's ruling."""

    id: int
    tool: ToolSpec
    args: Any = None


class End(_Message, frozen=True, tag="end"):
    """A tool that really ran has ended."""

    id: int
    result: Any = None
    error: str | None = None


class Lost(_Message, frozen=True, tag="lost"):
    """An event that may or may not have been this turn's."""

    kind: EventKind
    name: str


class Specs(_Message, frozen=True, tag="specs"):
    tools: list[ToolSpec]


class Close(_Message, frozen=True, tag="close"):
    """The request and its work have ended. Lists what was watched."""

    language: Literal["python", "node"]
    tools: list[str]
    reads: list[str]
    writes: list[str]


Message = Mark | Call | Ask | End | Lost | Specs | Close
