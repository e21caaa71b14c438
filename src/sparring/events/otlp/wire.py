"""The spans in an OTLP export, whether it is protobuf or JSON."""

import json
from collections.abc import Container, Iterator
from typing import Any

import msgspec

from sparring.domain.base import Value

_FAILED = 2


class Span(Value, frozen=True, kw_only=True):
    """Ids are lower-case hex, and times nanoseconds."""

    trace: str
    id: str
    parent: str
    scope: str
    """The library that made it."""
    name: str
    start: int
    end: int
    error: str | None
    attributes: dict[str, Any]


class _Json(msgspec.Struct, rename="camel"):
    pass


class _Attribute(_Json):
    key: str
    value: dict[str, Any] | None = None


class _Status(_Json):
    code: int | str = 0
    message: str = ""


class _Span(_Json):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str = ""
    start_time_unix_nano: int | float | str = 0
    end_time_unix_nano: int | float | str = 0
    status: _Status | None = None
    attributes: list[_Attribute] = []


class _Library(_Json):
    name: str = ""


class _Scope(_Json):
    scope: _Library | None = None
    spans: list[_Span] = []


class _Resource(_Json):
    scope_spans: list[_Scope] = []


class _Export(_Json):
    resource_spans: list[_Resource] = []


def json_spans(body: bytes, traces: Container[str]) -> list[Span]:
    """The spans of these traces. Raises `ValueError`."""
    try:
        # Not msgspec's parser: JavaScript may cut a long value in the middle of a surrogate pair.
        export = msgspec.convert(json.loads(body), _Export)
        return [_from_json(s, scope) for s, scope in _all(export) if s.trace_id.lower() in traces]
    except (TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(repr(error)) from None


def protobuf_spans(body: bytes, traces: Container[str]) -> list[Span]:
    """The spans of these traces. Raises `ValueError`."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData  # an export request's twin

    try:
        export = TracesData.FromString(body)
    except DecodeError as error:
        raise ValueError(str(error)) from None
    return [_from_protobuf(s, scope) for s, scope in _all(export) if s.trace_id.hex() in traces]


def _all(export: Any) -> Iterator[tuple[Any, str]]:
    for resource in export.resource_spans:
        for scope in resource.scope_spans:
            library = scope.scope.name if scope.scope else ""
            yield from ((span, library) for span in scope.spans)


def _from_json(span: _Span, scope: str) -> Span:
    status = span.status or _Status()
    failed = status.code in (_FAILED, "STATUS_CODE_ERROR")
    return Span(
        trace=span.trace_id.lower(),
        id=span.span_id.lower(),
        parent=(span.parent_span_id or "").lower(),
        scope=scope,
        name=_whole(span.name),
        start=int(span.start_time_unix_nano),
        end=int(span.end_time_unix_nano),
        error=_whole(status.message or "it failed") if failed else None,
        attributes={pair.key: _json_value(pair.value) for pair in span.attributes},
    )


def _json_value(holder: dict[str, Any] | None) -> Any:
    kind, value = next(iter((holder or {"": None}).items()))
    if kind == "arrayValue":
        return [_json_value(item) for item in value.get("values", ())]
    if kind == "kvlistValue":
        return {pair["key"]: _json_value(pair.get("value")) for pair in value.get("values", ())}
    if kind == "intValue":
        return int(value)
    return _whole(value) if isinstance(value, str) else value


def _whole(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _from_protobuf(span: Any, scope: str) -> Span:
    return Span(
        trace=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent=span.parent_span_id.hex(),
        scope=scope,
        name=span.name,
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        error=(span.status.message or "it failed") if span.status.code == _FAILED else None,
        attributes={pair.key: _protobuf_value(pair.value) for pair in span.attributes},
    )


def _protobuf_value(holder: Any) -> Any:
    kind = holder.WhichOneof("value")
    if kind == "array_value":
        return [_protobuf_value(item) for item in holder.array_value.values]
    if kind == "kvlist_value":
        return {pair.key: _protobuf_value(pair.value) for pair in holder.kvlist_value.values}
    return None if kind in (None, "bytes_value") else getattr(holder, kind)
