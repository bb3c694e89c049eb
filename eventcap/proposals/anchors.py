"""The multi-head anchor proposal generator of Estevam et al., on a captioner's frozen encoder.

Departures from the paper:
- Padding is masked, so a video's proposals do not depend on its batch.
- Where strides differ by video, the stride is the video's own; kernels come from the median.
- The frozen encoder runs without dropout, so each video is encoded once for all epochs.
- Confidences start where the weighted loss balances, not at a half.

Shapes: B videos, T rows, D width, H heads, A anchors, E events.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from eventcap.captioning.transformer import TransformerConfig, build_encoder
from eventcap.core.config import Config, Rate
from eventcap.data.store import Footage
from eventcap.data.video import Proposals
from eventcap.modeling.batching import sorted_batches
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout, Padded
from eventcap.modeling.linear import Linear
from eventcap.modeling.paging import release
from eventcap.modeling.spectral import convolve
from eventcap.proposals.proposer import Proposer, ProposerSpec

MIN_SECONDS = 0.2
ROWS_A_BATCH = 2048


class HeadConfig(Config):
    width: PositiveInt
    dropout: Rate
    negative_weight: PositiveFloat
    proposals: PositiveInt
    # One ranking over all streams, as the authors' code has, or an equal share for each.
    global_ranking: bool


class StreamAnchors(Config):
    seconds: list[float]
    kernels: list[int]


class AnchorSpec(ProposerSpec):
    encoder: TransformerConfig
    head: HeadConfig
    streams: list[StreamAnchors]


class Encoded(NamedTuple):
    """One video after the frozen encoder."""

    streams: list[NDArray[np.float32]]
    strides: list[float]
    duration: float


class Targets(NamedTuple):
    """Each event's one positive in a stream, the same in every head."""

    video: Tensor  # E
    cell: Tensor
    anchor: Tensor
    offset: Tensor  # of the centre within its cell
    log_scale: Tensor  # of the length over the anchor's


class Head(nn.Module):
    def __init__(self, width: int, kernel: int, anchors: int, config: HeadConfig) -> None:
        super().__init__()
        self.context = nn.Conv1d(width, config.width, kernel)
        self.hidden = Linear(config.width, config.width)
        self.confidence = Linear(config.width, anchors)
        self.geometry = Linear(config.width, 2 * anchors)
        self.dropout = Dropout(config.dropout)
        nn.init.constant_(self.confidence.bias, -math.log(config.negative_weight))

    def forward(self, x: Tensor, rows: Tensor) -> Tensor:
        """B,T,D -> the hidden state of the given rows of the flattened B*T."""
        y = convolve(x, *self.context.parameters()).flatten(0, 1).index_select(0, rows)
        return self.dropout(self.hidden(self.dropout(y).relu())).relu()


class StreamHeads(nn.Module):
    anchors: Tensor

    def __init__(self, width: int, stream: StreamAnchors, config: HeadConfig) -> None:
        super().__init__()
        self.heads = [Head(width, k, len(stream.seconds), config) for k in stream.kernels]
        self.stack = nn.ModuleList(self.heads)
        self.negative_weight = config.negative_weight
        self.register_buffer("anchors", torch.tensor(stream.seconds), persistent=False)

    def loss(self, stream: Padded, rows: Tensor, targets: Targets) -> Tensor:
        """`rows` are the unpadded places of the flattened B*T, and `stream` is zero elsewhere."""
        x = stream.values
        places = torch.searchsorted(rows, targets.video * x.shape[1] + targets.cell)
        negatives = max(1, len(rows) * len(self.anchors) - len(places))
        events = torch.arange(len(places), device=x.device)
        total = x.new_zeros((), dtype=torch.float32)
        for head in self.heads:
            hidden = head(x, rows)
            logits = head.confidence(hidden).float()
            positive = logits[places, targets.anchor]
            wrong = functional.softplus(logits).sum() - functional.softplus(positive).sum()
            # Geometry is only judged at the positives, so only they compute it.
            geometry = head.geometry(hidden[places]).float().unflatten(1, (-1, 2))
            centre, log_scale = geometry[events, targets.anchor].unbind(1)
            total = total + (
                functional.mse_loss(centre.sigmoid(), targets.offset)
                + functional.mse_loss(log_scale, targets.log_scale)
                + functional.softplus(-positive).mean()
                + self.negative_weight * wrong / negatives
            )
        return total

    def candidates(self, stream: Padded, count: int) -> Tensor:
        """Each video's `count` most confident (centre in rows, seconds, logit): B,count,3."""
        videos, length = stream.mask.shape
        x = stream.values
        rows = torch.arange(videos * length, device=x.device)
        found = []
        for head in self.heads:
            hidden = head(x, rows).unflatten(0, (videos, length))
            logits = head.confidence(hidden).masked_fill(~stream.mask[..., None], -math.inf)
            best, places = logits.flatten(1).topk(min(count, logits[0].numel()))
            cell, anchor = places // len(self.anchors), places % len(self.anchors)
            geometry = head.geometry(hidden).view(videos, -1, 2)
            centre, log_scale = geometry.take_along_dim(places[..., None], 1).unbind(2)
            seconds = self.anchors[anchor] * log_scale.exp()
            found.append(torch.stack([cell + centre.sigmoid(), seconds, best], dim=2))
        return most_confident(torch.cat(found, dim=1), count)


def most_confident(candidates: Tensor, count: int) -> Tensor:
    order = candidates[..., 2].argsort(dim=1, descending=True, stable=True)[:, :count]
    return candidates.take_along_dim(order[..., None], 1)


class AnchorProposer(Proposer):
    kind = "anchors"
    spec_type = AnchorSpec

    def __init__(self, spec: AnchorSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        self.encoder = build_encoder(spec.encoder, inputs).requires_grad_(False)
        pairs = zip(self.encoder.widths, spec.streams, strict=True)
        self.streams = [StreamHeads(width, stream, spec.head) for width, stream in pairs]
        self.stack = nn.ModuleList(self.streams)

    def lengths(self, footage: Sequence[Footage]) -> list[int]:
        """Each video's rows of the first input."""
        return [len(video.tracks[self.inputs.clock(0)].rows) for video in footage]

    @torch.inference_mode()
    def encode(self, footage: Sequence[Footage]) -> list[Encoded]:
        self.encoder.eval()
        encoded = {}
        for batch in sorted_batches(self.lengths(footage), ROWS_A_BATCH):
            views = {index: self.inputs.view(footage[index]) for index in batch}
            cuts = zip(*(view.cut() for view in views.values()), strict=True)
            release(footage[batch[0]])
            found = self.encoder([Padded.of(cut).to(self.device) for cut in cuts])
            memories = [memory.to(torch.device("cpu")) for memory in found]
            for place, index in enumerate(batch):
                streams = [values[place, mask[place]].numpy() for values, mask in memories]
                strides = [views[index].stride(stream) for stream in range(len(streams))]
                encoded[index] = Encoded(streams, strides, footage[index].duration)
        return [encoded[index] for index in sorted(encoded)]

    def propose(self, footage: Sequence[Footage]) -> list[Proposals]:
        proposals: dict[int, Proposals] = {}
        for batch in sorted_batches(self.lengths(footage), ROWS_A_BATCH):
            found = self.propose_encoded(self.encode([footage[index] for index in batch]))
            proposals.update(zip(batch, found, strict=True))
        return [proposals[index] for index in sorted(proposals)]

    @torch.inference_mode()
    def propose_encoded(self, videos: Sequence[Encoded]) -> list[Proposals]:
        config: HeadConfig = self.spec.head
        share = (
            config.proposals if config.global_ranking else -(-config.proposals // len(self.streams))
        )
        proposals = {}
        for batch in sorted_batches([len(video.streams[0]) for video in videos], ROWS_A_BATCH):
            found = []
            for number, heads in enumerate(self.streams):
                stream = Padded.of([videos[index].streams[number] for index in batch])
                found.append(heads.candidates(stream.to(self.device), share).cpu().double())
                found[-1][..., 0] *= torch.tensor([[videos[i].strides[number]] for i in batch])
            best = most_confident(torch.cat(found, dim=1), config.proposals)
            for index, candidates in zip(batch, best, strict=True):
                proposals[index] = _within_video(candidates, videos[index].duration)
        return [proposals[index] for index in sorted(proposals)]


def _within_video(candidates: Tensor, duration: float) -> Proposals:
    centre, seconds, logit = candidates.unbind(1)
    spans = torch.stack([centre - seconds / 2, centre + seconds / 2], dim=1).clamp(0, duration)
    kept = (spans[:, 1] - spans[:, 0] > MIN_SECONDS) & logit.isfinite()
    return Proposals(spans[kept].numpy(), logit[kept].sigmoid().numpy())
