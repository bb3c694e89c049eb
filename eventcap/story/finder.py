"""The proposer: for every span on a grid, what it is expected to add to precision and recall.

Shapes: B videos, S spans.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from eventcap.core.config import Config
from eventcap.data.store import Footage
from eventcap.data.video import Proposals
from eventcap.modeling.inputs import Inputs
from eventcap.proposals.proposer import Proposer, SelectionConfig
from eventcap.segments import Spans, equal_parts, tiou
from eventcap.story.choice import ChoiceConfig, Floats, choose_events
from eventcap.story.span_network import FinderShape, Grid, SpanNetwork, measure, roles
from eventcap.story.timeline import Projection

SPANS_A_BATCH = 32768
MAX_PROPOSAL_TIOU = 0.75


class FinderSpec(Config):
    model: FinderShape
    choice: ChoiceConfig
    proposals: PositiveInt
    selection: SelectionConfig | None = None  # takes events one by one instead, for comparison


class Finder(Proposer):
    kind = "finder"
    spec_type = FinderSpec

    def __init__(self, spec: FinderSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        shape = spec.model
        self.projection = Projection(inputs, shape.components)
        self.spans = np.stack(np.triu_indices(shape.cells + 1, 1), axis=1)  # in cells
        self.register_buffer("roles", roles(self.spans, shape.cells), persistent=False)
        self.members = nn.ModuleList(
            SpanNetwork(shape, len(inputs.widths)) for _ in range(shape.members)
        )

    def grid(self, footage: Footage) -> Grid:
        timeline = self.projection.timeline(self.inputs.view(footage))
        cells = timeline.departures(*equal_parts(footage.duration, self.spec.model.cells).T)
        duration = np.array(footage.duration, np.float64)
        return Grid(torch.from_numpy(cells), torch.from_numpy(timeline.mean), duration)

    def seconds(self, duration: float) -> Spans:
        return self.spans / self.spec.model.cells * duration

    def forward(self, grid: Grid) -> Tensor:
        """members,B,S,2: the logits of each span's precision and recall."""
        measures = measure(grid, self.spans, self.spec.model.components)
        return torch.stack([member(grid, *measures, self.roles) for member in self.members])

    @torch.inference_mode()
    def expectations(self, footage: Sequence[Footage]) -> Iterator[Floats]:
        """2,S for each video: every span's expected precision and recall."""
        size = max(1, SPANS_A_BATCH // len(self.spans))
        for first in range(0, len(footage), size):
            grids = [self.grid(video) for video in footage[first : first + size]]
            batch = Grid.batch(grids).to(self.device)
            yield from self(batch).sigmoid().mean(dim=0).mT.cpu().numpy()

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
