"""Reads a file of OpenAI tool schemas."""

from pathlib import Path
from typing import Any

import msgspec

from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.project.documents import read_document, shown
from sparring.project.shapes import untyped

_FORM = 'write a list of {"type": "function", "function": {"name", "description", "parameters"}}'


def read_tool_file(path: Path) -> list[ToolSpec]:
    """Takes the Chat Completions form and the flat one of the Responses API."""
    entries = untyped(read_document(path))
    if isinstance(entries, dict):
        entries = entries.get("tools")
    if not isinstance(entries, list):
        raise SetupError(f"{shown(path)} holds no list of tools; {_FORM}")
    return [_spec(entry, f"{shown(path)}: tool {at}") for at, entry in enumerate(entries, 1)]


def _spec(entry: Any, place: str) -> ToolSpec:
    fields = entry.get("function", entry) if isinstance(entry, dict) else entry
    if isinstance(fields, dict):
        if "input_schema" in fields or "inputSchema" in fields:
            raise SetupError(f"{place} is not in OpenAI's form; call its schema `parameters`")
        fields = {key: value for key, value in fields.items() if value is not None}
    try:
        return msgspec.convert(fields, ToolSpec)
    except msgspec.ValidationError as error:
        raise SetupError(f"{place}: {error}; {_FORM}") from None
