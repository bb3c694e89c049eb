"""The boundary-matching network (BMN) on a temporal convolutional base, as Wu et al. use it.

Departures from the paper, which gives no sizes, and from BMN:
- The base is a 1x1 convolution and residual blocks of growing dilation.
- A proposal may end at the video's end. BMN's code stops one step short of it.

Shapes: B videos, T steps, C valid cells, D width.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from eventcap.core.config import Config, Rate, Share
from eventcap.core.progress import progress
from eventcap.data.store import Footage
from eventcap.data.video import Proposals
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout
from eventcap.proposals.boundary_map import MapHead, cell_steps
from eventcap.proposals.proposer import Proposer, ProposerSpec, select_events
from eventcap.proposals.soft_nms import SoftNmsConfig, soft_nms
from eventcap.segments import Spans

BOUNDARY_GROUPS = 4
_CELLS_A_BATCH = 2**14

SHORTEST_OF_LONGEST = 0.25


class BmnConfig(Config):
    length: int = Field(ge=4, le=400)  # every video is resampled to this many steps
    width: int = Field(gt=0, multiple_of=BOUNDARY_GROUPS)
    dilations: list[PositiveInt]
    dropout: Rate
    samples: PositiveInt
    sampled_width: PositiveInt
    map_width: PositiveInt


class BmnSpec(ProposerSpec):
    model: BmnConfig
    soft_nms: SoftNmsConfig
    longest_event: Share = 1  # of the video, for selected events


class Heads(NamedTuple):
    """Logits, probabilities or labels. They travel joined, as one tensor of B,2T+2C."""

    start: Tensor  # B,T
    end: Tensor
    reg: Tensor  # B,C
    cls: Tensor


def split_heads(joined: Tensor, length: int) -> Heads:
    cells = length * (length + 1) // 2
    return Heads(*joined.split([length, length, cells, cells], dim=-1))


class Bmn(Proposer):
    kind = "bmn"
    spec_type = BmnSpec

    def __init__(self, spec: BmnSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        config, width = spec.model, spec.model.width
        self.length = config.length
        self.entry = nn.Conv1d(inputs.widths[0], width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation),
                nn.ReLU(),
                nn.Conv1d(width, width, 1),
                Dropout(config.dropout),
            )
            for dilation in config.dilations
        )
        self.start, self.end = _boundary_head(width), _boundary_head(width)
        self.map = MapHead(
            config.length, width, config.samples, config.sampled_width, config.map_width
        )

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Rows (B,T,_) to the joined logits of the `Heads`, and the base's features (B,D,T)."""
        features = self.entry(rows.mT)
        for block in self.blocks:
            features = features + block(features)
        heads = (head(features).flatten(1) for head in (self.start, self.end, self.map))
        return torch.cat(list(heads), dim=1).float(), features

    def resampled(self, footage: Sequence[Footage]) -> Tensor:
        cuts = (self.inputs.view(video).cut()[0] for video in footage)
        return torch.from_numpy(np.stack([resample(rows, self.length) for rows in cuts]))

    @torch.inference_mode()
    def outputs(self, footage: Sequence[Footage]) -> Iterator[tuple[Tensor, Tensor]]:
        """`forward` for each video in turn, on the CPU."""
        size = max(1, _CELLS_A_BATCH // len(cell_steps(self.length)))
        for first in progress(range(0, len(footage), size), "proposing"):
            logits, features = self(self.resampled(footage[first : first + size]).to(self.device))
            yield from zip(logits.cpu(), features.cpu(), strict=True)

    def propose(self, footage: Sequence[Footage]) -> list[Proposals]:
        return self._propose(footage, shortest=0, longest=1)

    def find_events(self, footage: Sequence[Footage]) -> list[Spans]:
        """The top proposals are often the whole video, which would leave room for no other, or
        single steps, which are no events."""
        longest = self.spec.longest_event
        proposals = self._propose(footage, SHORTEST_OF_LONGEST * longest, longest)
        return [select_events(found, self.spec.selection) for found in proposals]

    def _propose(
        self, footage: Sequence[Footage], shortest: float, longest: float
    ) -> list[Proposals]:
        proposals = []
        for video, (logits, _) in zip(footage, self.outputs(footage), strict=True):
            heads = split_heads(logits.double().sigmoid(), self.length)
            spans, scores = candidates(heads)
            lengths = spans[:, 1] - spans[:, 0]
            misfit = np.maximum(shortest - lengths, lengths - longest).clip(0)
            fit = misfit == misfit.min()
            found = soft_nms(spans[fit], scores[fit], self.spec.soft_nms)
            proposals.append(Proposals(found.spans * video.duration, found.scores))
        return proposals


def candidates(heads: Heads) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """One video's spans between likely boundaries, as shares of it, and their scores."""
    start, end, reg, cls = (head.numpy() for head in heads)
    may_start, may_end = _likely(start), np.append(_likely(end), True)
    may_start[0] = True
    steps = cell_steps(len(start))
    cells = np.flatnonzero(may_start[steps[:, 0]] & may_end[steps[:, 1]])
    first, last = steps[cells].T
    scores = start[first] * end[last.clip(max=len(end) - 1)] * reg[cells] * cls[cells]
    return steps[cells] / len(start), scores


def resample(rows: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    """Linear interpolation at the centres of `length` equal steps."""
    places = ((np.arange(length) + 0.5) * len(rows) / length - 0.5).clip(0, len(rows) - 1)
    shares, before = np.modf(places)
    lower, upper = rows[before.astype(np.intp)], rows[np.ceil(places).astype(np.intp)]
    return lower + (upper - lower) * shares.astype(np.float32)[:, None]


def _likely(probabilities: NDArray[np.float64]) -> NDArray[np.bool_]:
    likely = probabilities > probabilities.max() / 2
    likely[1:-1] |= probabilities[1:-1] > np.maximum(probabilities[:-2], probabilities[2:])
    return likely


def _boundary_head(width: int) -> nn.Module:
    grouped = nn.Conv1d(width, width, 3, padding=1, groups=BOUNDARY_GROUPS)
    return nn.Sequential(grouped, nn.ReLU(), nn.Conv1d(width, 1, 1))
