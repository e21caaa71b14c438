"""Spell values as YAML that Sparring's reader takes back unchanged."""

import io
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import (
    DoubleQuotedScalarString,
    LiteralScalarString,
    SingleQuotedScalarString,
)

from sparring.project.trees import Plain


class _Representer(RoundTripRepresenter):
    """Writes `null` where the default writes nothing, which brackets do not allow."""


_Representer.add_representer(
    type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null")
)


def styled(value: Any, style: str | None = None) -> Any:
    """The value with quotes wherever they are needed. A text keeps `style` if it can."""
    if isinstance(value, dict):
        return {styled(str(key)): styled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [styled(item) for item in value]
    if isinstance(value, Plain):
        return value.typed()
    if not isinstance(value, str):
        return value
    if style in ("|", ">") and _fits_a_block(value):
        return LiteralScalarString(value)
    if style == '"' or not value.isprintable():
        return DoubleQuotedScalarString(value)
    if style == "'" or Plain(value).typed() != value or _trips_a_parser(value):
        return SingleQuotedScalarString(value)
    return value


def block(value: Any) -> str:
    return _dump(styled(value), flow=False)


def entry(key: str | None, value: Any, style: str | None = None) -> str:
    """One key of a block mapping or, with no key, one item of a block list."""
    if key is not None:
        return _dump({styled(key): styled(value, style)}, flow=False)
    return _dump([styled(value, style)], flow=False).removeprefix("  ").replace("\n  ", "\n")


def inline(value: Any, style: str | None = None, *, in_brackets: bool = True) -> str:
    """The value on one line."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{inline(str(k))}: {inline(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if in_brackets:
        return _dump([styled(value, style)], flow=True).strip()[1:-1]
    return entry(None, value, style).removeprefix("-").strip()


def _fits_a_block(text: str) -> bool:
    plain = text.replace("\n", "").isprintable()
    return plain and bool(text[:1].strip()) and bool(text.removesuffix("\n")[-1:].strip())


def _trips_a_parser(text: str) -> bool:
    """Inside brackets, YAML 1.1 and 1.2 disagree about these. Curly quotes pass for a slip."""
    return text.startswith(("-", "“", "‘")) or "?" in text or ":" in text


def _dump(value: Any, flow: bool) -> str:
    writer = YAML()
    writer.Representer = _Representer
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width = sys.maxsize
    writer.default_flow_style = flow
    out = io.StringIO()
    writer.dump(value, out)
    return out.getvalue().removesuffix("\n")
