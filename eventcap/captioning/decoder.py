"""The transformer's text decoder, over one memory or several, with its key-value cache.

Shapes: B segments, K hypotheses of each, L tokens, D width.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from eventcap.data.text import PAD
from eventcap.modeling.layers import (
    CrossAttention,
    Dropout,
    FeedForward,
    Keys,
    Padded,
    SelfAttention,
    Shape,
    positions,
    xavier_linear,
)
from eventcap.modeling.packing import UNPACKED, Packing


class WordEmbedding(nn.Module):
    """Learned, or frozen pretrained vectors; a layer adapts those of another width."""

    def __init__(self, words: int, width: int, pretrained_width: int | None = None) -> None:
        super().__init__()
        self.scale = math.sqrt(width)
        self.table = nn.Embedding(words, pretrained_width or width)
        self.table.requires_grad_(pretrained_width is None)
        nn.init.xavier_uniform_(self.table.weight)
        self.adapter = nn.Sequential()
        if pretrained_width not in (None, width):
            self.adapter.extend([xavier_linear(self.table.embedding_dim, width), nn.ReLU()])

    def forward(self, tokens: Tensor) -> Tensor:
        return self.adapter(self.table(tokens)) * self.scale


class DecoderLayer(nn.Module):
    """With several memories, it attends to them in parallel and a bridge joins the results."""

    def __init__(self, width: int, memory_widths: Sequence[int], shape: Shape) -> None:
        super().__init__()
        inner, heads, dropout = shape.attention_width or width, shape.heads, shape.dropout
        self.self_attention = SelfAttention(width, inner, heads, dropout)
        self.cross_attentions = nn.ModuleList(
            CrossAttention(width, memory, inner, heads, dropout) for memory in memory_widths
        )
        self.bridge = nn.Sequential()
        if (joined := len(memory_widths) * width) > width:
            linear = xavier_linear(joined, width)
            self.bridge.extend([nn.LayerNorm(joined), linear, Dropout(dropout), nn.ReLU()])
        self.feed_forward = FeedForward(width, shape.ffn_width or 4 * width, dropout)

    def project(self, memories: Sequence[Padded]) -> list[Keys]:
        attentions = [a for a in self.cross_attentions if isinstance(a, CrossAttention)]
        return [a.project(memory) for a, memory in zip(attentions, memories, strict=True)]

    def read(self, x: Tensor, memories: Sequence[Keys], packing: Packing = UNPACKED) -> Tensor:
        """All that follows self-attention; it treats each position alone."""
        pairs = zip(self.cross_attentions, memories, strict=True)
        heard = [attention(x, memory, packing) for attention, memory in pairs]
        return self.feed_forward(self.bridge(torch.cat(heard, dim=-1)))


class TextDecoder(nn.Module):
    def __init__(
        self, embedding: WordEmbedding, width: int, memory_widths: Sequence[int], shape: Shape
    ) -> None:
        super().__init__()
        self.embedding, self.dropout, self.width = embedding, Dropout(shape.dropout), width
        self.layers = [DecoderLayer(width, memory_widths, shape) for _ in range(shape.layers)]
        self.stack = nn.ModuleList(self.layers)

    def embed(self, tokens: Tensor, places: Tensor) -> Tensor:
        return self.dropout(self.embedding(tokens) + places)

    def forward(self, tokens: Tensor, memories: Sequence[Padded]) -> Tensor:
        """B,L -> B,L,D. Padding comes last, so the causal mask already hides it."""
        packing = Packing((tokens != PAD).flip(1).cumsum(1).flip(1) > 0)
        x = packing.pack(self.embed(tokens, positions(tokens.shape[1], self.width, tokens.device)))
        for layer in self.layers:
            x = layer.self_attention(x, causal=True, packing=packing)
            x = layer.read(x, layer.project(memories), packing)
        return packing.pad(x)


class CachedDecoder:
    """A decoder part-way through its sentences. A segment's hypotheses share its memories."""

    def __init__(self, decoder: TextDecoder, memories: Sequence[Padded]) -> None:
        self.decoder, self.length = decoder, 0
        self.memories = [layer.project(memories) for layer in decoder.layers]
        self.past: list[Keys | None] = [None] * len(decoder.layers)

    def step(self, tokens: Tensor) -> Tensor:
        """B,K -> B,K,D"""
        self.length += 1
        x = self.decoder.embed(
            tokens, positions(self.length, self.decoder.width, tokens.device)[-1]
        )
        for index, layer in enumerate(self.decoder.layers):
            y, self.past[index] = layer.self_attention.step(
                x.flatten(0, 1)[:, None], self.past[index]
            )
            x = layer.read(y.view_as(x), self.memories[index])
        return x

    def keep(self, segments: Tensor | None, parents: Tensor) -> None:
        if segments is not None:
            self.memories = [[keys.take(segments) for keys in layer] for layer in self.memories]
        if segments is not None or parents.shape[1] > 1:
            self.past = [keys and keys.take(parents.flatten()) for keys in self.past]


class TransformerDecoding:
    """Decoders side by side, whose joined outputs feed one generator."""

    def __init__(self, decoders: Sequence[CachedDecoder], generator: nn.Module) -> None:
        self.decoders, self.generator = decoders, generator

    def step(self, tokens: Tensor) -> Tensor:
        return self.generator(torch.cat([d.step(tokens) for d in self.decoders], dim=-1))

    def keep(self, segments: Tensor | None, parents: Tensor) -> None:
        for decoder in self.decoders:
            decoder.keep(segments, parents)
