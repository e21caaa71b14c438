"""Where and in what precision a model runs on this machine, and whether it fits."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
import torch

from sparring.domain.errors import SetupError

Precision = Literal["bfloat16", "int8", "float32"]
# Remembered prefixes take the most of this range that is free.
_SMALLEST_STORE, _LARGEST_STORE = 600_000_000, 2_400_000_000
_SMALL_BYTES = 1_000_000_000  # a smaller model is quick enough without eight-bit layers
_MEMORY_PER_FILE_BYTE = {"bfloat16": 1.1, "int8": 1.05, "float32": 2.1}


class Placement(NamedTuple):
    device: str
    precision: Precision
    store_bytes: int


def place(name: str, weight_bytes: int) -> Placement:
    """The fastest way to run 16-bit weights of this size. Raises `SetupError` if none fits."""
    for device, precision, free in _choices(weight_bytes):
        weights = int(weight_bytes * _MEMORY_PER_FILE_BYTE[precision])
        if free >= weights + _SMALLEST_STORE:
            return Placement(device, precision, min(free - weights, _LARGEST_STORE))
    raise SetupError(
        f"local:{name} needs {(weights + _SMALLEST_STORE) / 1e9:.1f} GB of memory, and "
        f"{free / 1e9:.1f} GB is free. "
        "Close other programs, or name a hosted model under `models` in sparring.yaml."
    )


def _choices(weight_bytes: int) -> Iterator[tuple[str, Precision, int]]:
    """Devices from fast to slow, each with its free memory."""
    if torch.cuda.is_available():
        yield "cuda", "bfloat16", torch.cuda.mem_get_info()[0]
    if torch.backends.mps.is_available():
        yield "mps", "bfloat16", torch.mps.recommended_max_memory()
    yield "cpu", _processor_precision(weight_bytes), _free_memory()


def has_bfloat16() -> bool:
    """Whether the processor computes in it. Where it does not, torch emulates it slowly."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _processor_precision(weight_bytes: int) -> Precision:
    if has_bfloat16():
        return "bfloat16"
    has_int8 = torch.backends.quantized.engine == "x86" and torch.cpu.get_capabilities().get("avx2")
    return "int8" if has_int8 and weight_bytes > _SMALL_BYTES else "float32"


def _free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
