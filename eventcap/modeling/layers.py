"""Transformer blocks.

Shapes: B batch, T rows, L tokens, D width, H heads. A layer that is given a `Packing` takes and
gives rows that it has packed.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from eventcap.core.config import Config, Rate
from eventcap.modeling.linear import Linear
from eventcap.modeling.packing import UNPACKED, Packing

WIDE_HEAD = 128


class Shape(Config):
    layers: PositiveInt
    heads: PositiveInt
    dropout: Rate
    attention_width: PositiveInt | None = None  # by default, that of the queries
    ffn_width: PositiveInt | None = None  # by default, four times the stream's


class Padded(NamedTuple):
    values: Tensor  # B,T,...
    mask: Tensor  # B,T; true where there is a row

    @classmethod
    def of(cls, sequences: Sequence[NDArray[Any]]) -> "Padded":
        lengths = np.array([len(sequence) for sequence in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        values = np.zeros(mask.shape + sequences[0].shape[1:], sequences[0].dtype)
        for row, sequence in zip(values, sequences, strict=True):
            row[: len(sequence)] = sequence
        return cls(torch.from_numpy(values), torch.from_numpy(mask))

    def to(self, device: torch.device) -> "Padded":
        return Padded(self.values.to(device), self.mask.to(device))


class Dropout(nn.Dropout):
    """On a CPU, draws four decisions from each random number: the draws are most of the cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0 or not x.is_cpu:
            return super().forward(x)
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
        kept = draws >= int(self.p * 2**16) - 2**15
        return x * kept.to(x.dtype).div_(1 - self.p)


def positions(count: int, width: int, device: torch.device) -> Tensor:
    """Sinusoidal position encodings, count x width."""
    return _position_table(max(64, 1 << (count - 1).bit_length()), width, device)[:count]


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # the table is shared with training
def _position_table(count: int, width: int, device: torch.device) -> Tensor:
    rates = 10000 ** (-torch.arange(0, width, 2, dtype=torch.float64) / width)
    angles = torch.arange(count)[:, None] * rates
    table = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]
    return table.float().to(device)


class Keys(NamedTuple):
    """A sequence projected once, to be attended to any number of times."""

    keys: Tensor  # B,H,T,D/H
    values: Tensor
    mask: Tensor | None  # B,1,1,T

    def take(self, index: Tensor) -> "Keys":
        mask = None if self.mask is None else self.mask[index]
        return Keys(self.keys[index], self.values[index], mask)


def attend(queries: Tensor, memory: Keys, causal: bool) -> Tensor:
    """Scaled dot-product attention. A causal one has no other mask."""
    keys, values, mask = memory
    if not queries.is_cpu or queries.dtype != torch.bfloat16:
        return functional.scaled_dot_product_attention(queries, *memory, is_causal=causal)
    # In bfloat16 the CPU's fused kernel is several times slower than either of these.
    if queries.shape[-1] < WIDE_HEAD:
        with torch.autocast("cpu", enabled=False):
            return attend(queries.float(), Keys(keys.float(), values.float(), mask), causal)
    scores = queries.contiguous() @ keys.contiguous().mT * queries.shape[-1] ** -0.5
    if causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if mask is not None:
        scores += torch.where(mask, 0, -math.inf).to(scores.dtype)
    return scores.softmax(-1) @ values


class Attention(nn.Module):
    """Multi-head attention whose queries, memory and inner width may all differ."""

    def __init__(self, width: int, memory_width: int, inner_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        inner_width = -(-inner_width // heads) * heads
        self.query = Linear(width, inner_width)
        self.key_value = Linear(memory_width, 2 * inner_width)
        self.output = Linear(inner_width, width)
        for matrix in (self.query.weight, *self.key_value.weight.data.chunk(2), self.output.weight):
            nn.init.xavier_uniform_(matrix)

    def project(
        self, memory: Tensor, mask: Tensor | None = None, packing: Packing = UNPACKED
    ) -> Keys:
        keys, values = packing.pad(self.key_value(memory)).chunk(2, dim=-1)
        mask = None if mask is None else mask[:, None, None]
        return Keys(self._split(keys), self._split(values), mask)

    def forward(
        self, x: Tensor, memory: Keys, causal: bool = False, packing: Packing = UNPACKED
    ) -> Tensor:
        mixed = attend(self._split(packing.pad(self.query(x))), memory, causal)
        return self.output(packing.pack(mixed.transpose(1, 2).flatten(2)))

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)


class Residual(nn.Module):
    """The pre-norm wrapper of every sub-layer: x + Dropout(F(LayerNorm(x)))."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)


class SelfAttention(Residual):
    def __init__(self, width: int, inner_width: int, heads: int, dropout: float) -> None:
        super().__init__(width, dropout)
        self.attention = Attention(width, width, inner_width, heads)

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None = None,
        causal: bool = False,
        packing: Packing = UNPACKED,
    ) -> Tensor:
        normed = self.norm(x)
        keys = self.attention.project(normed, mask, packing)
        return x + self.dropout(self.attention(normed, keys, causal, packing))

    def step(self, x: Tensor, past: Keys | None) -> tuple[Tensor, Keys]:
        """The causal output for one more position (B,1,D), and the cache with it added."""
        normed = self.norm(x)
        keys = self.attention.project(normed)
        if past is not None:
            joined = torch.cat([past.keys, keys.keys], 2), torch.cat([past.values, keys.values], 2)
            keys = Keys(*joined, None)
        return x + self.attention(normed, keys), keys


class CrossAttention(Residual):
    def __init__(
        self, width: int, memory_width: int, inner_width: int, heads: int, dropout: float
    ) -> None:
        super().__init__(width, dropout)
        self.attention = Attention(width, memory_width, inner_width, heads)

    def project(self, memory: Padded) -> Keys:
        packing = Packing(memory.mask)
        return self.attention.project(packing.pack(memory.values), memory.mask, packing)

    def forward(self, x: Tensor, memory: Keys, packing: Packing = UNPACKED) -> Tensor:
        return x + self.dropout(self.attention(self.norm(x), memory, packing=packing))


class FeedForward(Residual):
    def __init__(self, width: int, inner_width: int, dropout: float) -> None:
        super().__init__(width, dropout)
        self.up, self.down = xavier_linear(width, inner_width), xavier_linear(inner_width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.down(self.up(self.norm(x)).relu_()))


def xavier_linear(width: int, out_width: int) -> Linear:
    layer = Linear(width, out_width)
    nn.init.xavier_uniform_(layer.weight)
    return layer
