"""The transformer's encoder: each stream on its own, or two that attend to each other."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from eventcap.modeling.layers import (
    CrossAttention,
    Dropout,
    FeedForward,
    Padded,
    SelfAttention,
    Shape,
    positions,
)
from eventcap.modeling.packing import Packing


class Packed(NamedTuple):
    rows: Tensor
    packing: Packing


class StreamLayer(nn.Module):
    """One stream's share of an encoder layer."""

    def __init__(self, width: int, other_width: int | None, shape: Shape) -> None:
        super().__init__()
        inner, heads, dropout = shape.attention_width or width, shape.heads, shape.dropout
        self.self_attention = SelfAttention(width, inner, heads, dropout)
        self.cross_attention = (
            CrossAttention(width, other_width, inner, heads, dropout) if other_width else None
        )
        self.feed_forward = FeedForward(width, shape.ffn_width or 4 * width, dropout)

    def attend(self, stream: Packed) -> Packed:
        x, packing = stream
        return Packed(self.self_attention(x, packing.mask, packing=packing), packing)

    def finish(self, stream: Packed, other: Packed) -> Packed:
        x, packing = stream
        if self.cross_attention:
            project = self.cross_attention.attention.project
            keys = project(other.rows, other.packing.mask, other.packing)
            x = self.cross_attention(x, keys, packing)
        return Packed(self.feed_forward(x), packing)


class Encoder(nn.Module):
    """`entries` bring each input to its stream's width; `crossed` makes it bi-modal."""

    def __init__(
        self, entries: Sequence[nn.Module], widths: Sequence[int], shape: Shape, crossed: bool
    ) -> None:
        super().__init__()
        self.entries, self.widths = nn.ModuleList(entries), list(widths)
        self.dropout = Dropout(shape.dropout)
        pairs = list(zip(widths, reversed(widths), strict=True))
        self.layers = [
            [StreamLayer(width, other if crossed else None, shape) for width, other in pairs]
            for _ in range(shape.layers)
        ]
        self.stack = nn.ModuleList(nn.ModuleList(layer) for layer in self.layers)

    def forward(self, sources: Sequence[Padded]) -> list[Padded]:
        streams = []
        for entry, (values, mask) in zip(self.entries, sources, strict=True):
            x, packing = entry(values), Packing(mask)
            x = x + positions(x.shape[1], x.shape[2], x.device)
            streams.append(Packed(self.dropout(packing.pack(x)), packing))
        for layer in self.layers:
            streams = [part.attend(stream) for part, stream in zip(layer, streams, strict=True)]
            pairs = zip(layer, streams, reversed(streams), strict=True)
            streams = [part.finish(stream, other) for part, stream, other in pairs]
        ends = zip(streams, sources, strict=True)
        return [Padded(packing.pad(x), source.mask) for (x, packing), source in ends]
