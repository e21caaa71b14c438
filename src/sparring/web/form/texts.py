"""One field's value as the text in its box, and back."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

from sparring.project import yaml_text
from sparring.project.documents import parse_yaml
from sparring.project.shapes import untyped
from sparring.project.trees import TreeError
from sparring.web.form.fields import Field

Typed = list[str]
"""What a field holds: one text, or one for each box of a `many`."""
_IDENTIFIERS = ("tool", "after", "arg.tool", "arg.field", "model", "fn", "read", "wrote", "flags")


class TypingError(Exception):
    """The text cannot be read as this field's kind of value."""


def typed_of(field: Field, value: Any) -> Typed:
    match field.widget:
        case "many":
            return list(value)
        case "names":
            return [", ".join(value)]
        case "values":
            return ["\n".join(yaml_text.entry(key, item) for key, item in value.items())]
        case "value":
            return [yaml_text.inline(value)]
        case "percent":
            return [f"{(Decimal(str(value)) * 100).normalize():f}"]
    return [str(value)]


def value_of(field: Field, typed: Typed) -> Any:
    """Needs a `typed` that is not blank. What does not fit is left for the file's own checks."""
    text = typed[0]
    match field.widget:
        case "many":
            return [one for one in typed if one.strip()]
        case "names":
            return [name.strip() for name in re.split("[,\n]", text) if name.strip()]
        case "values" | "value":
            return _values(field, text)
        case "number":
            return int(text) if re.fullmatch(r"\s*\d{1,9}\s*", text) else text
        case "percent":
            return _share(text)
    return text.strip() if field.key in _IDENTIFIERS else text


def _values(field: Field, text: str) -> Any:
    try:
        tree = parse_yaml(text.encode())
    except TreeError as error:
        raise TypingError(f"line {error.line}: {error}") from None
    if field.widget == "values" and not isinstance(tree, dict):
        raise TypingError(f"write one “name: value” a line, as in “{field.example}”")
    if re.search(r"""(?m)^[^'"\n]*(?<!\S)#\S""", text):
        raise TypingError("text after a # would be dropped; put the value in quotes")
    return untyped(tree)


def _share(text: str) -> float:
    try:
        percent = Decimal(text.strip().removesuffix("%"))
        if 0 < percent <= 100:
            return float(percent / 100)
    except InvalidOperation:
        pass
    raise TypingError("write a percentage over 0 and up to 100, as in 90")
