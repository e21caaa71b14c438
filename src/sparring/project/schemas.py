"""JSON Schemas of the user's files, for editors. They come from the types that read the files."""

from pathlib import Path, PurePosixPath
from typing import Any, Literal

import msgspec

from sparring.domain.config.root import Config, Suite
from sparring.domain.simulation import Simulation
from sparring.project.state import state_folder

FileKind = Literal["config", "simulation", "suite"]
KINDS: dict[FileKind, type] = {"config": Config, "simulation": Simulation, "suite": Suite}
FOLDER = "schemas"


def schema_of(kind: FileKind) -> dict[str, Any]:
    schema = msgspec.json.schema(KINDS[kind])
    definitions = schema["$defs"]
    top = definitions.pop(KINDS[kind].__name__)
    top["properties"].pop("name", None)
    top["properties"]["$schema"] = {"type": "string"}
    widened: dict[str, Any] = _widened(top | {"$defs": definitions})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **widened}


def _widened(node: Any) -> Any:
    """Allow what the reader allows: one item for a list, a number as text, true for yes."""
    if isinstance(node, list):
        return [_widened(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _widened(value) for key, value in node.items()}
    if node.get("enum") == ["no", "yes"]:
        words = ("yes", "no", "true", "false")
        node["enum"] = [*words, *map(str.title, words), *map(str.upper, words), True, False]
    elif node.get("type") == "string":
        node["type"] = ["string", "number", "boolean"]
    elif node.get("type") == "array":
        described = {"description": node.pop("description")} if "description" in node else {}
        return described | {"anyOf": [node, node["items"]]}
    return node


def write_schemas(root: Path) -> list[Path]:
    """Write all three under the project's `.sparring/`, where modelines look for them."""
    folder = state_folder(root) / FOLDER
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{kind}.json" for kind in KINDS]
    for kind, path in zip(KINDS, paths, strict=True):
        path.write_bytes(msgspec.json.format(msgspec.json.encode(schema_of(kind))) + b"\n")
    return paths


def modeline(kind: FileKind, relative_to_root: str | Path) -> str:
    """The first line of a YAML file at this path, which tells editors its schema."""
    up = "../" * (len(PurePosixPath(Path(relative_to_root).as_posix()).parts) - 1)
    return f"# yaml-language-server: $schema={up}.sparring/{FOLDER}/{kind}.json"
