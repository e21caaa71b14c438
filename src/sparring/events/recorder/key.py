"""Makes the key that Sparring and the apps of the same user share."""

import os
from contextlib import suppress
from pathlib import Path

from sparring.trace.ticket import find_key, key_file


def ensure_key() -> bytes | None:
    """None when there is no key and none can be saved."""
    if key := find_key():
        return key
    with suppress(OSError, RuntimeError):
        _create(key_file())
    return find_key()


def _create(path: Path) -> None:
    import tempfile

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:  # readable by its owner alone
        draft.write(os.urandom(32).hex().encode())
        draft.flush()
        if path.exists() and not path.read_bytes().strip():
            path.unlink()
        os.link(draft.name, path)  # whole or not at all, and the first of two runs wins
