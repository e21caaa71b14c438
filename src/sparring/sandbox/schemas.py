"""Users' JSON Schemas: whether one is sound, and whether a value fits it. Nothing is fetched."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from sparring.domain.errors import BrokenQuestionError
from sparring.support import patterns
from sparring.support.text import excerpt

if TYPE_CHECKING:
    from jsonschema.protocols import Validator
    from referencing._core import Resolver
    from referencing.jsonschema import SchemaResource

Schema = dict[str, Any]


class BadSchemaError(Exception):
    """The schema itself cannot be used."""


def check_schema(schema: Schema | None) -> None:
    """Raises `BadSchemaError`."""
    if schema:
        _validator(msgspec.json.encode(schema))


def misfit(value: Any, schema: Schema | None) -> str | None:
    """How the value breaks the schema, or None when it fits. Raises `BadSchemaError`."""
    if not schema:
        return None
    from jsonschema.exceptions import best_match

    try:
        error = best_match(_validator(msgspec.json.encode(schema)).iter_errors(value))
    except RecursionError:
        raise BadSchemaError("its $refs lead in a circle") from None
    except (BrokenQuestionError, re.error) as problem:
        raise BadSchemaError(str(problem)) from None
    return None if error is None else _in_words(error)


def nested(schema: Any, pointer: str) -> Any:
    """The schema as it must be written at `pointer` inside another, for its $refs to hold."""
    if isinstance(schema, list):
        return [nested(item, pointer) for item in schema]
    if not isinstance(schema, dict):
        return schema
    moved = {key: nested(value, pointer) for key, value in schema.items() if key != "$schema"}
    if isinstance(ref := schema.get("$ref"), str) and (ref == "#" or ref.startswith("#/")):
        moved["$ref"] = pointer + ref[1:]
    return moved


@lru_cache(maxsize=1024)
def _validator(encoded: bytes) -> "Validator":
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import extend, validator_for
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012, specification_with

    schema = msgspec.json.decode(encoded)
    dialect = str(schema.get("$schema"))
    kind: Any = validator_for({"$schema": dialect}, default=Draft202012Validator)
    try:
        kind.check_schema(schema, format_checker=None)  # it would call JavaScript's patterns bad
    except SchemaError as error:
        raise BadSchemaError(_in_words(error)) from None
    offline: Registry[Any] = Registry()  # jsonschema's own registry would fetch remote $refs
    resource = specification_with(dialect, default=DRAFT202012).create_resource(schema)
    for ref in _loose_refs(resource, offline.resolver_with_root(resource)):
        raise BadSchemaError(
            f"$ref {ref!r} is not in the schema, and is never fetched; copy it under $defs"
        )
    kind = extend(kind, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    validator: Validator = kind(schema, registry=offline)
    return validator


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _matches(pattern: str, text: str) -> bool:
    """Schemas are written from Python and from JavaScript, each with syntax of its own."""
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return patterns.search_now(pattern, "u", [text]) is not None


def _loose_refs(resource: "SchemaResource", resolver: "Resolver[Any]") -> Iterator[str]:
    from referencing.exceptions import Unresolvable

    contents = resource.contents if isinstance(resource.contents, dict) else {}
    for ref in filter(None, map(contents.get, ("$ref", "$dynamicRef"))):
        try:
            resolver.lookup(ref)
        except Unresolvable:
            yield ref
    for part in resource.subresources():
        yield from _loose_refs(part, resolver.in_subresource(part))


def _in_words(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    return excerpt(f"{place}: {error.message}" if place else error.message)
