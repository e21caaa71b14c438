"""The `--json` report. Trials pass from history to the file without being decoded."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from sparring.domain.results import Run

_encode = msgspec.json.Encoder().encode


def write(run: Run, raw_trials_of: Callable[[str], Iterable[bytes]], out: BinaryIO) -> None:
    # Each type's last field is its list, so the encoded `]}` is held back until that is filled.
    out.write(_encode(replace(run, simulations=[]))[:-2])
    for at, result in enumerate(run.simulations):
        out.write(b",\n" if at else b"\n")
        out.write(_encode(replace(result, trials=[]))[:-2])
        for position, trial in enumerate(raw_trials_of(result.name)):
            out.write(b",\n" + trial if position else b"\n" + trial)
        out.write(b"]}")
    out.write(b"]}\n")
