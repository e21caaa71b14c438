"""Read a prompt or a policy."""

from pathlib import Path

from sparring.domain.errors import SetupError
from sparring.project.documents import read_bytes, shown


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise SetupError(f"{shown(path)} is not UTF-8; save it as UTF-8 text") from None
