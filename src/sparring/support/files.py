"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sparring.domain.errors import SparringError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    try:
        if path.exists() and not path.is_file():  # /dev/stdout or a pipe cannot be replaced
            with path.open("wb") as out:
                yield out
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{os.urandom(6).hex()}.partial")
        try:
            with partial.open("wb") as out:
                yield out
            if path.exists():
                partial.chmod(path.stat().st_mode)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SparringError(f"cannot write {path}: {error.strerror}") from None
