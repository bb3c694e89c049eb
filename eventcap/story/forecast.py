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
# The training spans that are kept. With more, a forecast would cost more the more it was taught.
MAX_EXAMPLES = 6144
JITTER = 1e-3  # two spans may look exactly alike
FITTED_AT_ONCE = 2048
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
        """`targets` (N,P+L) is sparse. Every span is fitted, but through the kept examples alone
        (Nyström's method), so time grows with N and memory does not."""
        count, kept = len(described), len(self.examples)
        self.examples.copy_(described[torch.arange(kept) * count // kept])
        self.means.copy_(targets.sum(dim=0).to_dense() / count)
        root = _cholesky(self.kernel(self.examples, self.examples), JITTER)
        gram, moments = torch.zeros(kept, kept), torch.zeros(len(self.means), kept)
        for own in torch.arange(count).split(FITTED_AT_ONCE):
            alike = self.kernel(described[own].half(), self.examples)
            features = torch.linalg.solve_triangular(root.T, alike, upper=True, left=False)
            gram.addmm_(features.T, features)
            moments.addmm_(targets.index_select(0, own).T, features.contiguous())
            moments.addr_(self.means, features.sum(dim=0), alpha=-1)
        factor = _cholesky(gram, self.config.ridge)
        phrases, lengths = moments.split(self.sizes)
        self.basis.normal_()
        for _ in range(3):  # subspace iteration, to the directions that are best predicted
            fitted = torch.cholesky_solve(phrases.T @ self.basis, factor)
            self.basis.copy_(torch.linalg.qr(phrases @ fitted).Q)
        solved = torch.cholesky_solve(torch.cat([self.basis.T @ phrases, lengths]).T, factor)
        self.weights.copy_(torch.linalg.solve_triangular(root.T, solved, upper=True))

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


def _cholesky(matrix: Tensor, ridge: float) -> Tensor:
    matrix.diagonal().add_(ridge)
    return torch.linalg.cholesky(matrix)
