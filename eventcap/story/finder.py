"""The proposer: for every span on a grid, what it is expected to add to precision and recall.

Shapes: B videos, T cells, S spans, C components, D width.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from eventcap.core.config import Config, Rate
from eventcap.data.store import Footage
from eventcap.data.video import Proposals
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout
from eventcap.proposals.proposer import Proposer, SelectionConfig
from eventcap.segments import Spans, equal_parts, tiou
from eventcap.story.choice import ChoiceConfig, Floats, choose_events
from eventcap.story.timeline import GEOMETRY, Projection, geometry

NEIGHBOURS = (-6, -4, -3, -2, -1, 1, 2, 3, 4, 6)
SPANS_A_BATCH = 32768
MAX_PROPOSAL_TIOU = 0.75


class FinderShape(Config):
    cells: int = Field(ge=2, le=256)  # every video is cut into this many; spans join whole cells
    components: PositiveInt
    width: PositiveInt
    layers: PositiveInt
    dropout: Rate
    content_dropout: Rate  # of what rows show, which overfits sooner than how they differ


class FinderSpec(Config):
    model: FinderShape
    choice: ChoiceConfig
    proposals: PositiveInt
    selection: SelectionConfig | None = None  # takes events one by one instead, for comparison


class Grid(NamedTuple):
    """One video, or with a leading B a batch."""

    cells: Tensor  # T,C; less the video's mean
    mean: Tensor  # C
    duration: Tensor


class Block(nn.Module):
    """Each cell hears two neighbours and the whole video."""

    def __init__(self, width: int, reach: int, dropout: float) -> None:
        super().__init__()
        self.reach, self.norm, self.dropout = reach, nn.LayerNorm(width), Dropout(dropout)
        self.local, self.whole = nn.Linear(3 * width, width), nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(x)
        padded = functional.pad(y, (0, 0, self.reach, self.reach))
        near = torch.cat([padded[:, : x.shape[1]], y, padded[:, -x.shape[1] :]], dim=-1)
        heard = self.local(near) + self.whole(y.mean(dim=1, keepdim=True))
        return x + self.dropout(self.output(heard.relu()))


class Finder(Proposer):
    kind = "finder"
    spec_type = FinderSpec

    def __init__(self, spec: FinderSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        shape, streams, width = spec.model, len(inputs.widths), spec.model.width
        self.projection = Projection(inputs, shape.components)
        self.spans = np.stack(np.triu_indices(shape.cells + 1, 1), axis=1)  # in cells
        self.content_dropout = Dropout(shape.content_dropout)
        self.content = nn.Linear(self.projection.width, width, bias=False)
        self.scene = nn.Linear(self.projection.width, width, bias=False)
        nn.init.zeros_(self.content.weight)
        nn.init.zeros_(self.scene.weight)
        self.change = nn.Linear(streams * (len(NEIGHBOURS) + 2) + GEOMETRY, width)
        self.blocks = nn.Sequential(
            *(Block(width, 2**layer, shape.dropout) for layer in range(shape.layers)),
            nn.LayerNorm(width),
        )
        self.roles = nn.Linear(width, 3 * width)  # a cell as a span's first, last or inner one
        self.outline = nn.Linear(GEOMETRY + 2 * streams, width)
        self.head = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2)
        )

    def grid(self, footage: Footage) -> Grid:
        timeline = self.projection.timeline(self.inputs.view(footage))
        cells = timeline.departures(*equal_parts(footage.duration, self.spec.model.cells).T)
        duration = torch.tensor(footage.duration, dtype=torch.float64)
        return Grid(torch.from_numpy(cells), torch.from_numpy(timeline.mean), duration)

    def seconds(self, duration: float) -> Spans:
        return self.spans / self.spec.model.cells * duration

    def forward(self, grid: Grid) -> Tensor:
        """B,S,2: the logits of each span's precision and recall."""
        spread = grid.cells.square().mean(dim=(1, 2), keepdim=True).add(1e-6).sqrt()
        changes, outlines = self._measure(grid)
        x = self.change(changes) + self.content(self.content_dropout(grid.cells / spread)) / 4
        x = x + self.scene(self.content_dropout(grid.mean))[:, None] / 4
        first, last, inner = self.roles(self.blocks(x)).chunk(3, dim=-1)
        starts, ends = torch.from_numpy(self.spans).to(self.device).T
        # One product gathers all three roles, and is much the quickest to differentiate.
        cells = torch.arange(x.shape[1], device=self.device)
        inside = (cells >= starts[:, None]) & (cells < ends[:, None])
        edges = [cells == starts[:, None], cells == ends[:, None] - 1]
        gather = torch.cat([*edges, inside / (ends - starts)[:, None]], dim=1)
        return self.head(gather @ torch.cat([first, last, inner], dim=1) + self.outline(outlines))

    @torch.no_grad()
    def _measure(self, grid: Grid) -> tuple[Tensor, Tensor]:
        """How unlike its neighbours each cell is, and how uniform and unusual each span is."""
        count = grid.cells.shape[1]
        with torch.autocast(self.device.type, enabled=False):
            x = grid.cells.unflatten(-1, (-1, self.spec.model.components)).transpose(1, 2)
            products = x @ x.mT / x.shape[-1]  # B,streams,T,T
        spread = products.diagonal(dim1=2, dim2=3).mean(dim=-1, keepdim=True) + 1e-6
        products = products / spread[..., None]
        norms = products.diagonal(dim1=2, dim2=3)
        cells = torch.arange(count, device=self.device)
        others = (cells + cells.new_tensor(NEIGHBOURS)[:, None]).clamp(0, count - 1)
        distances = norms[:, :, None] + norms[..., others] - 2 * products[..., cells, others]
        changes = torch.cat([distances, norms[:, :, None], spread.expand_as(norms)[:, :, None]], 2)

        starts, ends = torch.from_numpy(self.spans).to(self.device).T
        sums = functional.pad(products.cumsum(2).cumsum(3), (1, 0, 1, 0))
        block = sums[..., ends, ends] + sums[..., starts, starts] - 2 * sums[..., starts, ends]
        unusual = block / (ends - starts) ** 2
        running = functional.pad(norms.cumsum(2), (1, 0))
        varied = (running[..., ends] - running[..., starts]) / (ends - starts) - unusual

        durations = grid.duration.cpu().numpy()[:, None]

        def placed(measures: Tensor, spans: Spans) -> Tensor:
            places = geometry(spans[:, 0] * durations, spans[:, 1] * durations, durations)
            logs = (measures.clamp(min=0) + 0.05).log().mT
            return torch.cat([logs, torch.from_numpy(places).to(logs)], dim=-1)

        return (
            placed(changes.flatten(1, 2), equal_parts(1, count)),
            placed(torch.cat([unusual, varied], dim=1), self.seconds(1)),
        )

    @torch.inference_mode()
    def expectations(self, footage: Sequence[Footage]) -> Iterator[Floats]:
        """2,S for each video: every span's expected precision and recall."""
        size = max(1, SPANS_A_BATCH // len(self.spans))
        for first in range(0, len(footage), size):
            grids = [self.grid(video) for video in footage[first : first + size]]
            batch = Grid(*(torch.stack(x).to(self.device) for x in zip(*grids, strict=True)))
            yield from self(batch).sigmoid().mT.cpu().numpy()

    def find_events(self, footage: Sequence[Footage]) -> list[Spans]:
        if self.spec.selection:
            return super().find_events(footage)
        return [
            self.seconds(video.duration)[choose_events(self.spans, hits, share, self.spec.choice)]
            for video, (hits, share) in zip(footage, self.expectations(footage), strict=True)
        ]

    def propose(self, footage: Sequence[Footage]) -> list[Proposals]:
        found = []
        for video, (precision, _) in zip(footage, self.expectations(footage), strict=True):
            spans, left = self.seconds(video.duration), np.argsort(-precision, kind="stable")
            kept: list[int] = []
            while len(left) and len(kept) < self.spec.proposals:
                kept.append(left[0])
                left = left[1:][tiou(spans[left[0]], spans[left[1:]])[0] <= MAX_PROPOSAL_TIOU]
            found.append(Proposals(spans[kept], precision[kept].astype(np.float64)))
        return found
