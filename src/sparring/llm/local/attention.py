"""Attention for many sequences packed into one row, over one shared store of keys and values."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "sparring_packed"


class Span(NamedTuple):
    """One sequence's share of a step."""

    slots: Tensor
    """Of all its tokens so far."""
    new: int
    """How many of them, at the end, are read in this step."""


class Batch:
    def __init__(self, spans: list[Span], store: dict[int, Tensor], capacity: int) -> None:
        self.spans = spans
        self.store = store
        self.capacity = capacity
        self.written = torch.cat([span.slots[-span.new :] for span in spans])

    def remember(self, layer: int, key: Tensor, value: Tensor) -> Tensor:
        """Store this step's keys and values. Returns the layer's: slot, kind, head, feature."""
        pairs = torch.cat([key, value]).permute(2, 0, 1, 3)
        if layer not in self.store:
            self.store[layer] = pairs.new_empty((self.capacity, *pairs.shape[1:]))
        self.store[layer][self.written] = pairs
        return self.store[layer]


def _visible(span: Span, window: int | None) -> Tensor:
    places = torch.arange(len(span.slots), device=span.slots.device)
    distance = places[-span.new :, None] - places
    return (distance >= 0) & (distance < (window or len(places)))


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    batch: Batch,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    stored = batch.remember(module.layer_idx, key, value)
    parts = torch.split(query, [span.new for span in batch.spans], dim=2)
    results = []
    for span, queries in zip(batch.spans, parts, strict=True):
        keys, values = stored.index_select(0, span.slots).permute(1, 2, 0, 3).chunk(2)
        mask = _visible(span, sliding_window)
        results.append(
            scaled_dot_product_attention(
                queries, keys, values, mask, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(results, dim=2).transpose(1, 2), None


AttentionInterface.register(NAME, _attend)
