"""The folder in which Sparring keeps what it makes, which git ignores."""

from pathlib import Path

from sparring.domain.errors import SetupError

STATE = ".sparring"


def state_folder(root: Path) -> Path:
    folder = root / STATE
    try:
        folder.mkdir(exist_ok=True)
        ignore = folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:  # a full disk leaves it empty
            ignore.write_bytes(b"*\n")
    except OSError as error:
        raise SetupError(
            f"cannot write to {folder}: {error.strerror}; history needs a writable folder"
        ) from None
    return folder
