"""Our transformers' weights, run in the plain way that BMT runs its own: torch's stock layers on
padded batches, with dense targets. It is the benchmarks' baseline and the tests' reference.

BMT pads the proposal generator's videos to 300 and 800 rows; here, to the longest of the batch.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eventcap.data.text import PAD, START
from eventcap.modeling.layers import Padded, positions


def run(layer: Any, x: Tensor) -> Tensor:
    """A layer or a sequence of them, as torch's own classes compute it."""
    if isinstance(layer, nn.Sequential):
        for part in layer:
            x = run(part, x)
        return x
    stock = next((kind for kind in (nn.Linear, nn.Dropout) if isinstance(layer, kind)), type(layer))
    return stock.forward(layer, x)


def attention(block: Any, x: Tensor, memory: Tensor | None, mask: Tensor) -> Tensor:
    """Without a memory, self-attention. `mask` is B,1,T or 1,T,T."""
    layer, normed = block.attention, block.norm(x)
    parts = zip(layer.key_value.weight.chunk(2), layer.key_value.bias.chunk(2), strict=True)
    projected = [functional.linear(normed if memory is None else memory, *part) for part in parts]
    queries, keys, values = (
        y.unflatten(2, (layer.heads, -1)).transpose(1, 2)
        for y in (run(layer.query, normed), *projected)
    )
    scores = queries @ keys.mT / math.sqrt(queries.shape[-1])
    mixed = scores.masked_fill(~mask[:, None], -math.inf).softmax(-1) @ values
    return x + run(block.dropout, run(layer.output, mixed.transpose(1, 2).flatten(2)))


def feed_forward(block: Any, x: Tensor) -> Tensor:
    return x + run(block.dropout, run(block.down, run(block.up, block.norm(x)).relu()))


def encode(encoder: Any, sources: list[Padded]) -> list[Padded]:
    masks = [source.mask[:, None] for source in sources]
    xs = [run(entry, source.values) for entry, source in zip(encoder.entries, sources, strict=True)]
    xs = [run(encoder.dropout, x + positions(x.shape[1], x.shape[2], x.device)) for x in xs]
    for layer in encoder.layers:
        own = [
            attention(part.self_attention, xs[i], None, masks[i]) for i, part in enumerate(layer)
        ]
        for i, part in enumerate(layer):
            x = own[i]
            if part.cross_attention:
                x = attention(part.cross_attention, x, own[-1 - i], masks[-1 - i])
            xs[i] = feed_forward(part.feed_forward, x)
    return [Padded(x, source.mask) for x, source in zip(xs, sources, strict=True)]


def logits(model: Any, sources: list[Padded], tokens: Tensor) -> Tensor:
    memories, length, states = encode(model.encoder, sources), tokens.shape[1], []
    causal = torch.ones(1, length, length, dtype=torch.bool, device=tokens.device).tril()
    for decoder, read in zip(model.decoders, model.reads, strict=True):
        x = decoder.embedding(tokens) + positions(length, decoder.width, tokens.device)
        x = run(decoder.dropout, x)
        for layer in decoder.layers:
            x = attention(layer.self_attention, x, None, causal)
            pairs = zip(layer.cross_attentions, memories[read], strict=True)
            heard = [attention(block, x, rows, mask[:, None]) for block, (rows, mask) in pairs]
            x = feed_forward(layer.feed_forward, run(layer.bridge, torch.cat(heard, dim=-1)))
        states.append(x)
    return run(model.generator, torch.cat(states, dim=-1))


def caption_loss(model: Any, smoothing: float, batch: Any) -> dict[str, Tensor]:
    steps = logits(model, batch.sources, batch.tokens).flatten(0, 1).float().log_softmax(-1)
    targets = (
        torch.full_like(batch.tokens, PAD).flatten().index_copy(0, batch.places, batch.targets)
    )
    wanted = torch.full_like(steps, smoothing / (steps.shape[1] - 2))
    wanted.scatter_(1, targets[:, None], 1 - smoothing)
    wanted[:, PAD] = 0
    wanted.index_fill_(0, (targets == PAD).nonzero()[:, 0], 0)
    return {"loss": functional.kl_div(steps, wanted, reduction="sum") / len(batch.targets)}


@torch.inference_mode()
def greedy(model: Any, sources: list[Padded], length: int) -> Tensor:
    sources = [source.to(model.device) for source in sources]
    tokens = torch.full((len(sources[0].mask), 1), START, device=model.device)
    for _ in range(length):
        tokens = torch.cat([tokens, logits(model, sources, tokens)[:, -1:].argmax(-1)], dim=1)
    return tokens.cpu()


def anchor_batch(videos: Any, indices: Any, rng: Any = None) -> Any:
    """Each stream's raw rows, and its targets B,T,A,3: whether positive, offset and log scale."""
    cuts = (videos.model.inputs.view(videos.footage[index]).cut() for index in indices)
    sources, targets = [Padded.of(cut) for cut in zip(*cuts, strict=True)], []
    for number, (source, heads) in enumerate(zip(sources, videos.model.streams, strict=True)):
        dense = np.zeros((*source.mask.shape, len(heads.anchors), 3), np.float32)
        for video, index in zip(dense, indices, strict=True):
            for cell, anchor, offset, log_scale in videos.targets(index, number):
                video[int(cell), int(anchor)] = 1, offset, log_scale
        targets.append(torch.from_numpy(dense))
    return sources, targets


def anchor_loss(model: Any, batch: Any) -> dict[str, Tensor]:
    sources, targets = batch
    streams, losses = encode(model.encoder.eval(), sources), []
    cross_entropy = functional.binary_cross_entropy_with_logits
    for heads, (rows, mask), dense in zip(model.streams, streams, targets, strict=True):
        x = (rows * mask[..., None]).mT.contiguous()
        positive = dense[..., 0].bool()
        negative = ~positive & mask[..., None]
        for head in heads.heads:
            weight, bias = head.context.parameters()
            y = functional.conv1d(x, weight, bias, padding=weight.shape[2] // 2).mT
            y = run(head.dropout, run(head.hidden, run(head.dropout, y).relu())).relu()
            confidence = run(head.confidence, y).float()
            centre, log_scale = run(head.geometry, y).unflatten(2, (-1, 2))[positive].float().T
            right, wrong = confidence[positive], confidence[negative]
            losses += [
                functional.mse_loss(centre.sigmoid(), dense[positive][:, 1]),
                functional.mse_loss(log_scale, dense[positive][:, 2]),
                cross_entropy(right, torch.ones_like(right)),
                cross_entropy(wrong, torch.zeros_like(wrong)) * heads.negative_weight,
            ]
    return {"loss": torch.stack(losses).sum()}
