"""Change a YAML or JSON file in place. What is not changed stays as it is, byte for byte."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.project.documents import is_json, parse_yaml, read_bytes, read_document, shown
from sparring.project.saving import write_tree
from sparring.project.splicing import Splicer, aligned, spelling
from sparring.project.trees import TreeError
from sparring.project.yaml_text import block, styled
from sparring.support.files import replacing


class ChangedOnDiskError(SetupError):
    """The file is no longer the one that was read."""


def version_of(path: Path) -> str:
    """Changes whenever the file's bytes do."""
    return hashlib.sha256(read_bytes(path)).hexdigest()[:32]


def require_version(path: Path | None, version: str) -> Path:
    if path is None or not path.exists():
        raise ChangedOnDiskError("the file was moved or deleted after this page was opened")
    if version_of(path) != version:
        raise ChangedOnDiskError(
            f"{shown(path)} changed on disk after this page was opened, so it was left as it is"
        )
    return path


def create_file(path: Path, tree: dict[str, Any]) -> None:
    """Write a new YAML file that reads back as exactly `tree`."""
    _verify(path, block(tree), tree)
    write_tree(path, styled(tree))


def edit_file(path: Path, version: str, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Make the changes that turn `before` into `after`. What neither mentions is kept."""
    require_version(path, version)
    old = read_document(path)
    new = _merged(old, before, after)
    if new is old:
        return
    try:
        original = read_bytes(path).decode()
    except UnicodeDecodeError:
        raise SetupError(f"{shown(path)}: not UTF-8 text; save it as UTF-8 to edit it") from None
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    splicer = Splicer(original.removeprefix(mark).replace("\r\n", "\n"), is_json(path))
    try:
        text = splicer.edit(old, new)
    except TreeError as error:
        raise SetupError(f"{shown(path)}:{error.line}: {error}") from None
    _verify(path, text, new)
    require_version(path, version)
    with replacing(path) as out:
        out.write((mark + (text.replace("\n", "\r\n") if "\r\n" in original else text)).encode())


def _merged(written: Any, before: Any, after: Any) -> Any:
    """`written` is how the file spells `before`; it may hold more."""
    if spelling(before) == spelling(after):
        return written
    if all(isinstance(value, dict) for value in (written, before, after)):
        merged = {key: item for key, item in written.items() if key in after or key not in before}
        for key, item in after.items():
            if key in before and key in written:
                merged[key] = _merged(written[key], before[key], item)
            elif key not in before or spelling(before[key]) != spelling(item):
                merged[key] = item
        return merged
    if isinstance(before, list) and isinstance(after, list):
        listed = written if isinstance(written, list) else [written]  # one item may stand alone
        if len(listed) == len(before):
            items = [
                after[now] if then is None else _merged(listed[then], before[then], after[now])
                for then, now in aligned(before, after)
                if now is not None
            ]
            return items[0] if listed is not written and len(items) == 1 else items
    return after


def _verify(path: Path, text: str, wanted: dict[str, Any]) -> None:
    """Refuse text that Sparring's own reader would take to mean anything else."""
    raw = text.encode()
    if len(raw) > limits.FILE_BYTES:
        raise SetupError(f"{shown(path)} would be over the limit of 1 MB; shorten or split it")
    try:
        read = json.loads(raw) if is_json(path) else parse_yaml(raw)
    except (TreeError, ValueError):
        read = None
    unread = {"$schema": None}
    if not isinstance(read, dict) or spelling(read | unread) != spelling(wanted | unread):
        raise SetupError(
            f"{shown(path)} was left as it is: this change would alter more than was asked, as "
            "when a YAML alias shares the value; make it in a text editor"
        )
