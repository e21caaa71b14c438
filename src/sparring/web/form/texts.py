"""One field's value as the text in its box, and back."""

import re
from contextlib import suppress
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
_NAME_AND_TEXT = re.compile(r"(?m)^(\w[^:\n]*): *([^\s{\[].*)$(?!\n[ \t])")
_COMMENT = re.compile(r"""(?m)^[^'"\n]*(?<!\S)#""")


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
    """Read as YAML, which the person typing need not know."""
    # Not for a check's arguments: a slip taken for text would never match, and so pass a `no`.
    text = _NAME_AND_TEXT.sub(_as_yaml, text) if field.key == "data" else text
    cure = "write one “name: value” a line" if field.widget == "values" else "write one value"
    cure += ", and put a value that holds a colon, a # or quotation marks in single quotes"
    try:
        tree = parse_yaml(text.encode())
    except TreeError as error:
        problem = f"it cannot be read; {cure}" if "YAML" in str(error) else error
        raise TypingError(f"line {error.line}: {problem}") from None
    if _COMMENT.search(text) or (field.widget == "values" and not isinstance(tree, dict)):
        raise TypingError(cure)
    return untyped(tree)


def _as_yaml(line: re.Match[str]) -> str:
    """A line that YAML would refuse or cut short has its value taken as it stands."""
    with suppress(TreeError):
        if isinstance(parse_yaml(line[0].encode()), dict) and not _COMMENT.search(line[0]):
            return line[0]
    return yaml_text.entry(line[1].strip(), line[2].strip(), "'")


def _share(text: str) -> float:
    try:
        percent = Decimal(text.strip().removesuffix("%"))
        if 0 < percent <= 100:
            return float(percent / 100)
    except InvalidOperation:
        pass
    raise TypingError("write a percentage over 0 and up to 100, as in 90")
