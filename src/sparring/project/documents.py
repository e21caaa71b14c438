"""Read a YAML or JSON file into plain values, with nothing retyped, and find lines in it."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.project.trees import Keys, Plain, Problem, TreeError

SUFFIXES = (".yaml", ".yml", ".json")


def shown(path: Path) -> str:
    """The path as the user would type it from where they are."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{shown(path)}: cannot read it: {error.strerror}") from None
    if len(raw) > limits.FILE_BYTES:
        raise SetupError(f"{shown(path)}: the file is over the limit of 1 MB; split it")
    return raw


def read_document(path: Path) -> Any:
    raw = read_bytes(path)
    try:
        tree = _parse_json(raw) if path.suffix.lower() == ".json" else parse_yaml(raw)
    except TreeError as error:
        raise SetupError(f"{shown(path)}:{error.line}: {error}") from None
    if isinstance(tree, dict):
        tree.pop("$schema", None)  # for editors only
    return tree


def parse_yaml(raw: bytes) -> Any:
    from sparring.project.yaml_tree import YamlTree

    return YamlTree(raw).root


def _parse_json(raw: bytes) -> Any:
    try:
        return json.loads(
            raw, object_pairs_hook=_unique, parse_int=Plain, parse_float=Plain, parse_constant=Plain
        )
    except json.JSONDecodeError as error:
        cure = "JSON takes double quotes, no comments and no comma after the last item"
        if error.doc.startswith("```", error.pos):
            cure = "remove the lines of ``` around it"
        elif not error.doc.strip():
            cure = "the file is empty"
        raise TreeError(error.lineno, f"not valid JSON: {error.msg}; {cure}") from None
    except UnicodeDecodeError as error:
        raise TreeError.not_text(raw, error.start) from None
    except RecursionError:
        raise TreeError.too_deep(1) from None
    except KeyError as error:
        key = error.args[0]
        places = [found.start() for found in re.finditer(re.escape(f'"{key}"'.encode()), raw)]
        line = raw.count(b"\n", 0, places[-1]) + 1 if places else 1
        raise TreeError.repeated(line, key) from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise KeyError(key)
        fields[key] = value
    return fields


def place(path: Path, keys: Keys) -> str:
    """`file:line` of the deepest of these keys that the file has. Only errors pay for lines."""
    lines = _lines(read_bytes(path), path.suffix.lower() == ".json")
    while keys and keys not in lines:
        keys = keys[:-1]
    return f"{shown(path)}:{lines.get(keys, 1)}"


@lru_cache(maxsize=4)
def _lines(raw: bytes, is_json: bool) -> dict[Keys, int]:
    from sparring.project.yaml_tree import YamlTree

    if is_json:  # JSON is YAML, but for tabs and escaped surrogate pairs
        raw = raw.replace(b"\t", b" ").replace(b"\\u", b"_u")
    try:
        return YamlTree(raw, keeps_lines=True).lines
    except TreeError:
        return {}


def located(path: Path | None, name: str, problems: Iterable[Problem]) -> list[str]:
    """Each problem behind its file and line, or behind `name` for what has no file."""
    return [f"{place(path, keys) if path else name}: {message}" for keys, message in problems]
