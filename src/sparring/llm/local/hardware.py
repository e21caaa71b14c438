"""Where and in what precision a model runs on this machine, and whether it fits."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
import torch

from sparring.domain.errors import SetupError

Precision = Literal["bfloat16", "int8", "float32"]
STORE_BYTES = 2_400_000_000
"""The most that remembered prefixes take."""
_SMALL_BYTES = 1_000_000_000  # a smaller model is quick enough without eight-bit layers
_MEMORY_PER_FILE_BYTE = {"bfloat16": 1.0, "int8": 0.9, "float32": 2.0}


class Placement(NamedTuple):
    device: str
    precision: Precision


def place(name: str, weight_bytes: int) -> Placement:
    """The fastest way to run 16-bit weights of this size. Raises `SetupError` if none fits."""
    if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > _need(weight_bytes, "bfloat16"):
        return Placement("cuda", "bfloat16")
    if torch.backends.mps.is_available():
        placement = Placement("mps", "bfloat16")
    else:
        placement = Placement("cpu", _processor_precision(weight_bytes))
    need, free = _need(weight_bytes, placement.precision), free_memory()
    if need > free:
        raise SetupError(
            f"local:{name} needs {need / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Close other programs, or name a hosted model under `models` in sparring.yaml."
        )
    return placement


def has_bfloat16() -> bool:
    """Whether the processor computes in it. Where it does not, torch emulates it slowly."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _processor_precision(weight_bytes: int) -> Precision:
    if has_bfloat16():
        return "bfloat16"
    has_int8 = torch.backends.quantized.engine == "x86" and torch.cpu.get_capabilities().get("avx2")
    return "int8" if has_int8 and weight_bytes > _SMALL_BYTES else "float32"


def _need(weight_bytes: int, precision: Precision) -> float:
    return weight_bytes * _MEMORY_PER_FILE_BYTE[precision] + min(weight_bytes, STORE_BYTES)


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
