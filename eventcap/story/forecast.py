"""What a person would write about a span, by kernel ridge regression on the training spans.

Shapes: B spans, N training spans, C components, P phrases, R rank, L lengths.
"""

from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from eventcap.core.config import Config, Share
from eventcap.data.store import Rows
from eventcap.segments import Spans
from eventcap.story.timeline import GEOMETRY, Timeline, geometry

VIEWS = 2
# More are split into interleaved groups whose regressions are averaged, so time grows linearly.
MAX_SOLVED = 6144
BLOCK = 512


class ForecastConfig(Config):
    sharpness: PositiveFloat  # how fast a training span's say falls as it looks less alike
    # How much the rest of the video, and a span's place in it, say about the span.
    context: Share = 1.0
    ridge: float = Field(ge=0.01)
    rank: PositiveInt  # phrases are forecast through this many directions


class Expected(NamedTuple):
    """What is expected of each span's reference."""

    phrases: Tensor  # B,P: the chance that it holds each
    lengths: Tensor  # B,L: how near its length is to 1, 2...


def describe(timeline: Timeline, spans: Spans) -> Rows:
    """B, VIEWS * C + GEOMETRY: the video's mean, the span's departure from it, and its place."""
    span = timeline.departures(*spans.T)
    scene = np.broadcast_to(timeline.mean, span.shape)
    return np.hstack([scene, span, geometry(spans[:, 0], spans[:, 1], timeline.duration)])


class Forecast(nn.Module):
    examples: Tensor
    weights: Tensor
    basis: Tensor
    means: Tensor

    def __init__(
        self, config: ForecastConfig, examples: int, width: int, phrases: int, lengths: int
    ) -> None:
        super().__init__()
        self.config, self.width, self.sizes = config, width, [phrases, lengths]
        rank = min(config.rank, phrases)
        self.register_buffer("examples", torch.zeros(examples, VIEWS * width + GEOMETRY).half())
        self.register_buffer("weights", torch.zeros(examples, rank + lengths))
        self.register_buffer("basis", torch.zeros(phrases, rank))
        self.register_buffer("means", torch.zeros(phrases + lengths))

    def forward(self, described: Tensor) -> Expected:
        found = self.kernel(described, self.examples) @ self.weights
        phrases, lengths = found.split([self.basis.shape[1], self.sizes[1]], dim=1)
        expected = torch.cat([phrases @ self.basis.T, lengths], dim=1) + self.means
        return Expected(*expected.clamp(min=0).split(self.sizes, dim=1))

    def fit(self, described: Tensor, targets: Tensor) -> None:
        """`targets` (N,P+L) is sparse."""
        self.examples.copy_(described)
        self.means.copy_(targets.sum(dim=0).to_dense() / len(described))
        groups = -(-len(described) // MAX_SOLVED)
        ridge = self.config.ridge / groups
        for group in range(groups):
            own = torch.arange(group, len(described), groups)
            kernel = self.kernel(self.examples[own], self.examples[own])
            kernel.diagonal().add_(ridge)
            factor = torch.linalg.cholesky(kernel)
            centred = targets.index_select(0, own).to_dense().sub_(self.means)
            phrases, lengths = centred.split(self.sizes, dim=1)
            if group == 0:  # subspace iteration, to the directions that are best predicted
                self.basis.normal_()
                for _ in range(3):
                    x = phrases @ self.basis
                    fitted = x - ridge * torch.cholesky_solve(x, factor)
                    self.basis.copy_(torch.linalg.qr(phrases.T @ fitted).Q)
            reduced = torch.cat([phrases @ self.basis, lengths], dim=1)
            self.weights[own] = torch.cholesky_solve(reduced, factor) / groups

    def kernel(self, described: Tensor, examples: Tensor) -> Tensor:
        """Spans are alike by their look and their video's, and more so if they also lie alike
        in their videos and differ from them alike."""
        sharpness, context = self.config.sharpness, self.config.context
        scenes, looks, changes, places = self._parts(examples)
        kernel = scenes.new_empty(len(described), len(examples))
        for rows, block in zip(kernel.split(BLOCK), described.split(BLOCK), strict=True):
            scene, look, change, place = self._parts(block)
            alike = context * ((scene @ scenes.T - 1) * sharpness).exp()
            alike += (2 - context) * ((look @ looks.T - 1) * sharpness).exp()
            near = (-(torch.cdist(place, places) ** 2) / 16).exp()
            detail = context * (0.2 * change @ changes.T + 0.4 * near)
            rows.copy_((alike * (1 + detail) + detail) / 2)
        return kernel

    def _parts(self, described: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        scene, change, place = described.float().split([self.width, self.width, GEOMETRY], dim=1)
        return normalize(scene), normalize(scene + change), normalize(change), place
