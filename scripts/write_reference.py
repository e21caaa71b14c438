"""Write `docs/reference.md` from the command line and the types that read users' files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect as types

from sparring.cli import COMMANDS, sparring
from sparring.project.schemas import KINDS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
_TITLES = {"config": "sparring.yaml", "simulation": "A simulation file", "suite": "A suite file"}


def reference() -> str:
    lines = ["# Reference", "", "Made from the code by `scripts/write_reference.py`.", ""]
    lines += ["## Commands", ""]
    for name in COMMANDS:
        lines += _command(name)
    for kind, top in KINDS.items():
        lines += [f"## {_TITLES[kind]}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += [*_keys(types.type_info(top), "", {}), ""]
    return "\n".join(lines)


def _command(name: str) -> Iterator[str]:
    command = sparring.get_command(click.Context(sparring), name)
    assert command
    context = click.Context(command, info_name=name)
    usage = " ".join(command.collect_usage_pieces(context)[1:])
    yield from (f"### `{f'sparring {name} {usage}'.strip()}`", "")
    yield from (" ".join((command.help or "").split()), "")
    if flags := [record for p in command.params if (record := p.get_help_record(context))]:
        yield from ("| Flag | Meaning |", "|---|---|")
        yield from (_row(f"`{flag}`", meaning) for flag, meaning in flags)
        yield ""


def _keys(record: Any, prefix: str, listed: dict[type, str]) -> Iterator[str]:
    for field in record.fields:
        about = (getattr(field.type, "extra_json_schema", None) or {}).get("description")
        if about is None:
            continue
        key = prefix + field.encode_name
        parts = list(_parts(field.type))
        choices = [v for part in parts if isinstance(part, types.LiteralType) for v in part.values]
        if len(choices) > 1:
            about += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        inner = next((part for part in parts if isinstance(part, types.StructType)), None)
        if inner and inner.cls in listed:
            about += f" Its keys are those of `{listed[inner.cls]}`."
        yield _row(f"`{key}`", _default(field), about)
        if inner and inner.cls not in listed:
            listed[inner.cls] = key
            is_list = any(isinstance(part, types.VarTupleType) for part in parts)
            yield from _keys(inner, f"{key}{'[]' if is_list else ''}.", listed)


def _parts(kind: Any) -> Iterator[Any]:
    yield kind
    inner = getattr(kind, "type", None) or getattr(kind, "item_type", None)
    for part in [inner] if inner else getattr(kind, "types", ()):
        yield from _parts(part)


def _default(field: Any) -> str:
    if field.required:
        return "required"
    if field.default == "" or not isinstance(field.default, str | int | float):
        return ""
    return f"`{msgspec.json.encode(field.default).decode().strip(chr(34))}`"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
