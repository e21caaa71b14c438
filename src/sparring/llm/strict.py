"""Strict JSON schemas: every property required, and no others allowed."""

from typing import Any

_NOT_STRICT = {"allOf", "oneOf", "not", "if", "patternProperties", "prefixItems", "uniqueItems"}


def strict_object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def is_strict(schema: Any) -> bool:
    """Whether a provider can enforce it. One that is asked to enforce another answers 400."""
    if not isinstance(schema, dict) or not _NOT_STRICT.isdisjoint(schema):
        return False
    kind = schema.get("type") or ()
    properties = schema.get("properties", {})
    if "object" in kind:
        if schema.get("additionalProperties", True) or properties.keys() - schema.get(
            "required", ()
        ):
            return False
    elif "array" in kind:
        return is_strict(schema.get("items"))
    elif not kind and "$ref" not in schema and "anyOf" not in schema:
        return False
    parts = (*properties.values(), *schema.get("anyOf", ()), *schema.get("$defs", {}).values())
    return all(map(is_strict, parts))
