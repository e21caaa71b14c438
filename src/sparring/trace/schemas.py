"""Type hints as JSON Schemas, and fabricated JSON as the type that a hint promises."""

import dataclasses
import types
from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from sparring.trace.values import plain

Schema = dict[str, Any]

_SIMPLE: dict[Any, Schema] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number"},
    bool: {"type": "boolean"},
    type(None): {"type": "null"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
}
_UNIONS = (Union, types.UnionType)


class SchemaWriter:
    """Writes one schema. A hint that it does not know allows any value."""

    def __init__(self) -> None:
        self._definitions: Schema = {}
        self._inside: list[type] = []

    def finish(self, schema: Schema) -> Schema:
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def of(self, hint: Any) -> Schema:
        try:
            return self._of(hint)
        except Exception:
            return {}

    def _of(self, hint: Any) -> Schema:
        origin, parts = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:
            notes = [getattr(note, "description", note) for note in parts[1:]]
            description = " ".join(note for note in notes if isinstance(note, str))
            return self.of(parts[0]) | ({"description": description} if description else {})
        if origin in _UNIONS:
            return {"anyOf": [self.of(part) for part in parts]}
        if origin is Literal:
            return {"enum": plain(parts)}
        if origin in _SIMPLE:
            return dict(_SIMPLE[origin])
        if issubclass(origin, Enum):
            return {"enum": plain(list(origin))}
        if hasattr(origin, "model_json_schema"):
            schema: Schema = origin.model_json_schema()
            self._definitions |= schema.pop("$defs", {})
            return schema
        if dataclasses.is_dataclass(origin) or hasattr(origin, "__required_keys__"):
            return self._record(origin)
        if issubclass(origin, Mapping):
            return {"type": "object"}
        if issubclass(origin, Sequence | Set) and not issubclass(origin, str | bytes):
            return {"type": "array", "items": self.of(parts[0]) if len(parts) == 1 else {}}
        return {}

    def _record(self, record: Any) -> Schema:
        if record in self._inside:
            return {"type": "object"}
        hints = get_type_hints(record)
        if dataclasses.is_dataclass(record):
            fields = dataclasses.fields(record)
            hints = {field.name: hints[field.name] for field in fields}
            required = [f.name for f in fields if f.default is f.default_factory]  # both MISSING
        else:
            required = [name for name in hints if name in record.__required_keys__]
        self._inside.append(record)
        properties = {name: self.of(hint) for name, hint in hints.items()}
        self._inside.pop()
        return {"type": "object", "properties": properties, "required": required}


def revive(value: Any, hint: Any) -> Any:
    """`value` as the class that `hint` names; as it is where it does not fit."""
    try:
        return _revive(value, hint)
    except Exception:
        return value


def _revive(value: Any, hint: Any) -> Any:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        return revive(value, parts[0])
    if origin in _UNIONS:
        return next((new for part in parts if (new := revive(value, part)) is not value), value)
    if hasattr(origin, "model_validate"):
        return origin.model_validate(value)
    if dataclasses.is_dataclass(origin) and isinstance(origin, type):
        hints = get_type_hints(origin)
        given = [f.name for f in dataclasses.fields(origin) if f.init and f.name in value]
        return origin(**{name: revive(value[name], hints[name]) for name in given})
    if origin in (date, datetime):
        return origin.fromisoformat(value)
    if origin is Decimal:
        return Decimal(str(value))
    if issubclass(origin, Enum):
        return origin(value)
    if isinstance(value, dict) and issubclass(origin, Mapping) and parts:
        return {key: revive(item, parts[1]) for key, item in value.items()}
    if isinstance(value, list) and origin in (tuple, set, frozenset):
        return origin(revive(item, parts[0]) if len(parts) == 1 else item for item in value)
    if isinstance(value, list) and len(parts) == 1:
        return [revive(item, parts[0]) for item in value]
    return value
