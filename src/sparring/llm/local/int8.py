"""Eight-bit linear layers, for x86 processors without bfloat16.

A few activations are far larger than the rest, and would leave the others no precision. Rotating
inputs and weights by the same Hadamard matrix spreads them out, and does not change the product.
"""

import math
import threading
import warnings
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor, nn

_LARGEST_BLOCK = 128
_LARGEST = 127
_ROWS_AT_ONCE = 512  # keeps the conversion inside the processor's cache


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(size // 2)) / math.sqrt(2)


def _rotated(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The rotated rows in the range of a byte, and the scale of each."""
    block = math.gcd(rows.shape[-1], _LARGEST_BLOCK)
    rotated = (rows.float().reshape(-1, block) @ _hadamard(block)).view(rows.shape)
    scales = rotated.abs().amax(-1, keepdim=True).clamp_(min=1e-12) / _LARGEST
    return rotated.div_(scales), scales


class Int8Linear(nn.Module):
    """Each token has its own scale, so that its result does not depend on the batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        whole, scales = [], []
        for rows in torch.split(linear.weight.detach(), _ROWS_AT_ONCE):
            rotated, scale = _rotated(rows)
            whole.append(rotated.round_().to(torch.int8))
            scales.append(scale)
        weight = torch._make_per_tensor_quantized_tensor(torch.cat(whole), 1.0, 0)
        self.packed = torch.ops.quantized.linear_prepack(weight, None)
        self.scales = torch.cat(scales).flatten()
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rotated, scales = _rotated(inputs)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        product: Tensor = multiply(rotated, 1.0, _LARGEST + 1, self.packed)
        product.mul_(scales).mul_(self.scales)
        return product if self.bias is None else product.add_(self.bias)


def quantize(model: nn.Module, stop: threading.Event) -> None:
    """Turn every linear layer to eight bits, and the rest to float32."""

    def replace(name: str) -> None:
        if stop.is_set():
            raise CancelledError
        linear = model.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        model.set_submodule(name, Int8Linear(linear))

    names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]
    # Packing uses one core, so layers are packed side by side: the last and largest first.
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(min(threads, 8), initializer=torch.set_num_threads, initargs=(1,))
    with warnings.catch_warnings(action="ignore"), pool:
        list(pool.map(replace, reversed(names)))
    torch.set_num_threads(threads)
    model.float()
