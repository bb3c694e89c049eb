"""The finder's network, which scores every span on a grid of cells.

It reads mostly how cells differ from each other, which carries over to unseen places, and only a
little of what they show.

Shapes: B videos, T cells, S spans, C components.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from eventcap.core.config import Config, Rate
from eventcap.modeling.layers import Dropout
from eventcap.segments import Spans, equal_parts
from eventcap.story.choice import Cells
from eventcap.story.timeline import GEOMETRY, geometry

NEIGHBOURS = (-6, -4, -3, -2, -1, 1, 2, 3, 4, 6)


class FinderShape(Config):
    cells: int = Field(ge=2, le=256)  # every video is cut into this many; spans join whole cells
    components: PositiveInt
    members: PositiveInt  # networks trained side by side, and averaged
    width: PositiveInt
    layers: PositiveInt
    dropout: Rate
    content_dropout: Rate  # of what rows show, which overfits sooner than how they differ


class Grid(NamedTuple):
    """One video, or with a leading B a batch."""

    cells: Tensor  # T,C; less the video's mean
    mean: Tensor  # C
    duration: NDArray[np.float64]  # stays on the host, so that no step reads it back

    @classmethod
    def batch(cls, grids: Sequence["Grid"]) -> "Grid":
        cells, means, durations = zip(*grids, strict=True)
        return cls(torch.stack(cells), torch.stack(means), np.stack(durations))

    def to(self, device: torch.device) -> "Grid":
        return Grid(self.cells.to(device), self.mean.to(device), self.duration)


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


@torch.no_grad()
def measure(grid: Grid, spans: Cells, components: int) -> tuple[Tensor, Tensor]:
    """How unlike its neighbours each cell is, and how unusual and varied each span is."""
    count, device = grid.cells.shape[1], grid.cells.device
    with torch.autocast(device.type, enabled=False):
        x = grid.cells.unflatten(-1, (-1, components)).transpose(1, 2)
        products = x @ x.mT / x.shape[-1]  # B,streams,T,T
    spread = products.diagonal(dim1=2, dim2=3).mean(dim=-1, keepdim=True) + 1e-6
    products = products / spread[..., None]
    norms = products.diagonal(dim1=2, dim2=3)
    cells = torch.arange(count, device=device)
    others = (cells + torch.tensor(NEIGHBOURS).to(device, non_blocking=True)[:, None]).clamp(
        0, count - 1
    )
    distances = norms[:, :, None] + norms[..., others] - 2 * products[..., cells, others]
    changes = torch.cat([distances, norms[:, :, None], spread.expand_as(norms)[:, :, None]], 2)

    starts, ends = torch.from_numpy(spans).to(device, non_blocking=True).T
    sums = functional.pad(products.cumsum(2).cumsum(3), (1, 0, 1, 0))
    block = sums[..., ends, ends] + sums[..., starts, starts] - 2 * sums[..., starts, ends]
    unusual = block / (ends - starts) ** 2
    running = functional.pad(norms.cumsum(2), (1, 0))
    varied = (running[..., ends] - running[..., starts]) / (ends - starts) - unusual

    durations = grid.duration[:, None]

    def placed(measures: Tensor, shares: Spans) -> Tensor:
        places = geometry(shares[:, 0] * durations, shares[:, 1] * durations, durations)
        logs = (measures.clamp(min=0) + 0.05).log().mT
        return torch.cat([logs, torch.from_numpy(places).to(logs, non_blocking=True)], dim=-1)

    return (
        placed(changes.flatten(1, 2), equal_parts(1, count)),
        placed(torch.cat([unusual, varied], dim=1), spans / count),
    )


def roles(spans: Cells, count: int) -> Tensor:
    """S,3T: one product with it takes each span's first cell, last cell and mean, and is much
    quicker to differentiate than indexing."""
    cells, (starts, ends) = np.arange(count), spans.T[..., None]
    inside = ((cells >= starts) & (cells < ends)) / (ends - starts)
    return torch.from_numpy(np.hstack([cells == starts, cells == ends - 1, inside])).float()


class SpanNetwork(nn.Module):
    def __init__(self, shape: FinderShape, streams: int) -> None:
        super().__init__()
        width = shape.width
        self.content_dropout = Dropout(shape.content_dropout)
        self.content = nn.Linear(streams * shape.components, width, bias=False)
        self.scene = nn.Linear(streams * shape.components, width, bias=False)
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

    def forward(self, grid: Grid, changes: Tensor, outlines: Tensor, taken: Tensor) -> Tensor:
        """B,S,2: the logits of each span's precision and recall."""
        spread = grid.cells.square().mean(dim=(1, 2), keepdim=True).add(1e-6).sqrt()
        shown = self.content(self.content_dropout(grid.cells / spread))
        scene = self.scene(self.content_dropout(grid.mean))[:, None]
        x = self.blocks(self.change(changes) + (shown + scene) / 4)
        cells = torch.cat(self.roles(x).chunk(3, dim=-1), dim=1)
        return self.head(taken @ cells + self.outline(outlines))
