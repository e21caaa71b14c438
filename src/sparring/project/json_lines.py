"""Read a JSON Lines file one row at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.project.documents import shown
from sparring.project.leaves import MisfitError, free_json


def read_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Each row with its line number. Blank lines are passed over; a bad one is a `SetupError`."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = iter(lambda: file.readline(limits.REPLY_BYTES + 1), "")
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield number, _row(line, f"{shown(path.absolute())}:{number}")
    except OSError as error:
        raise SetupError(f"{path}: cannot read it: {error.strerror}") from None


def _row(line: str, place: str) -> Any:
    if len(line) > limits.REPLY_BYTES:
        raise SetupError(f"{place}: the line is over the limit of 10 MB; split the conversation")
    try:
        row = json.loads(line.encode())
    except UnicodeError:
        raise SetupError(f"{place}: not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise SetupError(f"{place}: nested deeper than the limit of {limits.NESTING}") from None
    except ValueError as error:
        reason = getattr(error, "msg", error)
        cure = "each line holds one whole JSON value"
        if line.strip() in ("[", "{"):
            cure = f"this is indented JSON, but {cure}; `jq -c '.[]'` writes an array's items so"
        raise SetupError(f"{place}: not valid JSON: {reason}; {cure}") from None
    try:
        return free_json(row)  # what is too deep, or holds a broken character, could not be stored
    except MisfitError as misfit:
        raise SetupError(f"{place}: it {misfit}") from None
