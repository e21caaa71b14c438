"""Digests of all that decides how a project's trials are played, to compare across machines."""

import ast
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from sparring.checks.function.node import FILES as NODE_FILES
from sparring.domain.simulation import Simulation
from sparring.project.config import LoadedConfig
from sparring.project.overlays import overlay
from sparring.project.shapes import untyped

_DATA_KEYS = {
    "body",
    "first_body",
    "extra_body",
    "headers",
    "parameters",
    "output",
    "save",
    "where",
}
_NODE_IMPORT = re.compile(rb"""(?:from|import|require)\s*\(?\s*["'](\.\.?/[^"']+)["']""")
_NODE_ENDINGS = ("", ".js", ".cjs", ".json", "/index.js")


def unexpanded(loaded: LoadedConfig) -> dict[str, Any]:
    """The config in force, with each `${NAME}` as it was written."""
    tree: dict[str, Any] = reduce(overlay, (layer.tree for layer in loaded.layers), {})
    return tree


def named_in(tree: Any) -> Iterator[tuple[str, Any]]:
    """The functions, programs and files that a config names, each behind its key."""
    if isinstance(tree, list):
        for item in tree:
            yield from named_in(item)
    elif isinstance(tree, dict):
        if tree.get("command"):
            yield "command", {key: untyped(tree.get(key)) for key in ("command", "args", "env")}
        for key, item in tree.items():
            if key in ("python", "prompt_file", "tools_file") and isinstance(item, str):
                yield key, str(item)
            elif key not in _DATA_KEYS:
                yield from named_in(item)


def functions_of(simulations: Iterable[Simulation]) -> set[str]:
    return {q.fn for simulation in simulations for q in simulation.questions if q.fn}


def digests(loaded: LoadedConfig, root: Path, simulations: Iterable[Simulation]) -> dict[str, str]:
    """By config key or file name. Addresses that each machine has its own of are left out."""
    tree = unexpanded(loaded)
    settings = {"otlp": loaded.config.otlp is not None}
    for section in ("app", "models"):
        keys = untyped(tree.get(section)) or {}
        settings |= {f"{section}.{key}": value for key, value in keys.items()}
    found = {
        f"the config's `{key}`": _digest(msgspec.json.encode(value, order="sorted"))
        for key, value in settings.items()
    }
    for path, content in _contents(root, _named_files(tree, root, functions_of(simulations))):
        found[Path(os.path.relpath(path, root)).as_posix()] = _digest(content)
    return found


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _named_files(tree: dict[str, Any], root: Path, functions: set[str]) -> Iterator[Path]:
    named = list(named_in(tree.get("app")))
    named += (("python" if ":" in name else "node", name) for name in functions)
    for key, value in named:
        if key == "python":
            yield from _module_files(root, value.partition(":")[0])
        elif key == "node":
            yield from (root / name for name in NODE_FILES)
        elif key == "command":
            arguments = value["args"] if isinstance(value["args"], list) else [value["args"]]
            words = map(str, (value["command"], *arguments))
            yield from (root / word for word in words if not Path(word).is_absolute())
        elif not Path(value).is_absolute():
            yield root / value


def _contents(root: Path, named: Iterable[Path]) -> Iterator[tuple[Path, bytes]]:
    """Those that exist, and the project's files that they import, however indirectly."""
    waiting, seen = list(named), set[Path]()
    while waiting:
        path = Path(os.path.normpath(waiting.pop()))
        if path in seen or ".venv" in path.parts[len(root.parts) :]:
            continue
        seen.add(path)
        with suppress(OSError, SyntaxError, ValueError):  # loading it will say what is wrong
            content = path.read_bytes()
            yield path, content
            if path.suffix == ".py":
                waiting += _python_imports(root, path, content)
            elif path.suffix in (".mjs", ".cjs", ".js", ".ts"):
                names = _NODE_IMPORT.findall(content)
                waiting += (path.parent / (n.decode() + e) for n in names for e in _NODE_ENDINGS)


def _python_imports(root: Path, path: Path, source: bytes) -> Iterator[Path]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(root, alias.name)
        elif isinstance(node, ast.ImportFrom):
            start = path.parent.joinpath(*[".."] * (node.level - 1)) if node.level else root
            for alias in node.names:
                yield from _module_files(start, f"{node.module or ''}.{alias.name}")


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    """Every file that importing it could run."""
    for part in filter(None, module.split(".")):
        yield from (folder / f"{part}.py", folder / part / "__init__.py")
        folder /= part
