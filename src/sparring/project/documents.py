"""Read a YAML or JSON file into plain values, with nothing retyped, and find lines in it."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.project.trees import Keys, Plain, Problem, TreeError

SUFFIXES = (".yaml", ".yml", ".json")
_USUAL_BYTES = 2**16


def shown(path: Path) -> str:
    """The path as the user would type it from where they are."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def is_json(path: Path) -> bool:
    return path.name.lower().endswith(".json")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(_USUAL_BYTES)  # making room for the limit costs more than a small file
            if len(raw) == _USUAL_BYTES:
                raw += file.read(limits.FILE_BYTES)
    except OSError as error:
        raise SetupError(f"{shown(path)}: cannot read it: {error.strerror}") from None
    if len(raw) > limits.FILE_BYTES:
        raise SetupError(f"{shown(path)}: the file is over the limit of 1 MB; split it")
    return raw


def read_document(path: Path, most_items: Mapping[str, int] | None = None) -> Any:
    """YAML is slow to read, so it stops at a top-level list that is longer than `most_items`."""
    raw = read_bytes(path)
    try:
        tree = _parse_json(raw) if is_json(path) else parse_yaml(raw, most_items)
    except TreeError as error:
        raise SetupError(f"{shown(path)}:{error.line}: {error}") from None
    if isinstance(tree, dict):
        tree.pop("$schema", None)  # for editors only
    return tree


def parse_yaml(raw: bytes, most_items: Mapping[str, int] | None = None) -> Any:
    from sparring.project.yaml_tree import YamlTree

    return YamlTree(raw, most_items or {}).root


def _parse_json(raw: bytes) -> Any:
    try:
        return _JSON.decode(raw.decode(json.detect_encoding(raw)))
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
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return fields


_JSON = json.JSONDecoder(
    object_pairs_hook=_unique, parse_int=Plain, parse_float=Plain, parse_constant=Plain
)


def place(path: Path, keys: Keys) -> str:
    """`file:line` of the deepest of these keys that the file has."""
    return _places(path, [keys])[0]


def located(path: Path | None, name: str, problems: Sequence[Problem]) -> list[str]:
    """Each problem behind its file and line, or behind `name` for what has no file."""
    if path is None or not problems:
        return [f"{name}: {message}" for _, message in problems]
    places = _places(path, [keys for keys, _ in problems])
    return [f"{where}: {message}" for where, (_, message) in zip(places, problems, strict=True)]


def _places(path: Path, wanted: list[Keys]) -> list[str]:
    from sparring.project.lines import line_of

    raw, file = read_bytes(path), shown(path)
    return [f"{file}:{line_of(raw, is_json(path), keys)}" for keys in wanted]
