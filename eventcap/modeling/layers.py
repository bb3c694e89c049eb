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
from eventcap.modeling.linear import Linear, linear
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


class Folded(NamedTuple):
    """An attention's four projections as two, each a weight and a bias."""

    query: tuple[Tensor, Tensor]
    output: tuple[Tensor, Tensor]


class Keys(NamedTuple):
    """A sequence projected once, to be attended to any number of times."""

    keys: Tensor  # B,H,T,D/H; if folded, the sequence itself as B,1,T,D
    values: Tensor
    mask: Tensor | None  # B,1,1,T
    folded: Folded | None = None

    def take(self, index: Tensor) -> "Keys":
        keys = self.keys[index]
        values = keys if self.folded else self.values[index]
        return Keys(keys, values, None if self.mask is None else self.mask[index], self.folded)


def attend(queries: Tensor, memory: Keys, scale: float, causal: bool = False) -> Tensor:
    """Dot-product attention. A causal one has no other mask."""
    keys, values, mask, _ = memory
    if not queries.is_cpu or queries.dtype != torch.bfloat16:
        fused = functional.scaled_dot_product_attention
        return fused(queries, keys, values, mask, is_causal=causal, scale=scale)
    # In bfloat16 the CPU's fused kernel is several times slower than either of these.
    if queries.shape[-1] < WIDE_HEAD:
        with torch.autocast("cpu", enabled=False):
            return attend(queries.float(), Keys(keys.float(), values.float(), mask), scale, causal)
    scores = queries.contiguous() @ keys.contiguous().mT
    if causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    hidden = torch.zeros(()) if mask is None else torch.where(mask, 0, -math.inf)
    return torch.add(hidden.to(scores.dtype), scores, alpha=scale).softmax(-1) @ values


class Attention(nn.Module):
    """Multi-head attention whose queries, memory and inner width may all differ."""

    def __init__(self, width: int, memory_width: int, inner_width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, -(-inner_width // heads)
        inner_width = self.head_width * heads
        self.query = Linear(width, inner_width)
        self.key_value = Linear(memory_width, 2 * inner_width)
        self.output = Linear(inner_width, width)
        for matrix in (self.query.weight, *self.key_value.weight.data.chunk(2), self.output.weight):
            nn.init.xavier_uniform_(matrix)

    def project(
        self, memory: Tensor, mask: Tensor | None = None, packing: Packing = UNPACKED
    ) -> Keys:
        """Only a memory with a mask is ever folded: a causal one has none."""
        if mask is not None:
            mask = mask[:, None, None]
            rows, width = memory.shape[:-1].numel(), memory.shape[-1]
            # Folding costs what projecting a row for each of the queries' channels does, and
            # spares work on the queries' side too.
            if width < self.head_width and 2 * rows >= self.query.in_features:
                shared = packing.pad(memory)[:, None]
                return Keys(shared, shared, mask, self._fold())
        keys, values = packing.pad(self.key_value(memory)).chunk(2, dim=-1)
        return Keys(self._split(keys), self._split(values), mask)

    def forward(
        self, x: Tensor, memory: Keys, causal: bool = False, packing: Packing = UNPACKED
    ) -> Tensor:
        scale = self.head_width**-0.5
        if memory.folded:
            queries = packing.pad(linear(x, *memory.folded.query))
            # With the same keys for all, a row's heads are just further queries.
            mixed = attend(queries.view(len(queries), 1, -1, memory.keys.shape[-1]), memory, scale)
            return linear(packing.pack(mixed.reshape(queries.shape)), *memory.folded.output)
        mixed = attend(self._split(packing.pad(self.query(x))), memory, scale, causal)
        return self.output(packing.pack(mixed.transpose(1, 2).flatten(2)))

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def _fold(self) -> Folded:
        """A memory narrower than a head gains nothing from being widened, so its projections move
        to the queries and the output. The keys' bias moves all of a query's scores alike, and a
        query's weights sum to one, so the values' bias comes through whole."""
        heads = self.heads, self.head_width
        to_keys, to_values = self.key_value.weight.unflatten(0, (2, *heads))
        query = to_keys.mT @ self.query.weight.unflatten(0, heads)
        query_bias = (to_keys * self.query.bias.view(*heads, 1)).sum(1)
        output = self.output.weight.unflatten(1, heads).transpose(0, 1) @ to_values
        return Folded(
            (query.flatten(0, 1), query_bias.flatten()),
            (output.transpose(0, 1).flatten(1), self.output(self.key_value.bias.chunk(2)[1])),
        )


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
