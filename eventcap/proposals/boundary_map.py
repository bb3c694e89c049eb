"""BMN's map head, with the outputs of the dense original at a twentieth of its arithmetic.

Sampling and the 3-D convolution are both linear, so the convolution's weights go first, on the
sequence, and a sparse matrix then sums their products for each span. Only spans that end inside
the video are computed.

Shapes: B videos, T steps, N samples a span, C valid cells, D width.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

POINTS_A_SAMPLE = 3
_BAND_ROWS = 20
_HALO = 2  # how far two 3x3 convolutions reach
_CACHED_VALUES = 2**22  # a CPU is fastest on as many videos as fit its cache


@lru_cache
def cell_steps(length: int) -> NDArray[np.intp]:
    """The start and end (C,2), in steps, of each valid cell: by duration, then by start."""
    durations, starts = np.nonzero(np.add.outer(np.arange(length), np.arange(length)) < length)
    return np.stack([starts, starts + durations + 1], axis=1)


def sampling_matrix(length: int, samples: int) -> sparse.csr_array:
    """(C+1) x (T*N): what each cell takes from each step. The last row, empty, is any cell that
    would end after the video."""
    starts, ends = cell_steps(length).T
    first, last = starts - (ends - starts) / 2, ends - 1 + (ends - starts) / 2
    count = samples * POINTS_A_SAMPLE
    points = first[:, None] + ((last - first) / (count - 1))[:, None] * np.arange(count)
    cells, places = np.nonzero((points > -1) & (points < length))
    points = points[cells, places].clip(0)  # the original reads (-1, 0) as the first step
    shares, steps = np.modf(points)
    columns = steps.astype(np.int32) * samples + places // POINTS_A_SAMPLE
    shape = (len(starts) + 1, (length + 1) * samples)
    before = sparse.csr_array((1 - shares, (cells, columns)), shape)
    after = sparse.csr_array((shares, (cells, columns + samples)), shape)
    return (before + after)[:, : length * samples] / POINTS_A_SAMPLE


class _SparseRows(nn.Module):
    """A fixed sparse matrix. A bag of embeddings is its fastest product on a CPU."""

    columns: Tensor
    offsets: Tensor
    values: Tensor

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self.register_buffer("columns", torch.tensor(matrix.indices, dtype=torch.int32), False)
        self.register_buffer("offsets", torch.tensor(matrix.indptr[:-1], dtype=torch.int32), False)
        self.register_buffer("values", torch.tensor(matrix.data, dtype=torch.float32), False)

    def forward(self, tables: Tensor) -> Tensor:
        products = [
            functional.embedding_bag(
                self.columns, table, self.offsets, mode="sum", per_sample_weights=self.values
            )
            for table in tables.detach().to(self.values.dtype).contiguous()
        ]
        return (torch.stack(products) if len(tables) > 1 else products[0][None]).to(tables.dtype)


class _Sample(torch.autograd.Function):
    """relu(matrix @ tables + bias)"""

    @staticmethod
    def forward(ctx: Any, tables: Tensor, bias: Tensor, matrix: Any, transposed: Any) -> Tensor:
        cells = matrix(tables).add_(bias.to(tables.dtype)).relu_()
        ctx.transposed = transposed
        ctx.save_for_backward(cells)
        return cells

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        gradient = torch.ops.aten.threshold_backward(gradient, ctx.saved_tensors[0], 0)
        return ctx.transposed(gradient), gradient.sum((0, 1)), None, None


def _canvas(length: int) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.intp]]:
    """The triangle of valid cells, cut into bands of durations that lie side by side, each with
    its surroundings. Gives the cell at each place, whether the place is on the T x T map at
    all, and each cell's place once the surroundings are convolved away."""
    height = -(-length // max(1, round(length / _BAND_ROWS)))
    tops = range(0, length, height)
    starts = np.concatenate([np.arange(-_HALO, length - top + _HALO) for top in tops])
    bands = np.concatenate([np.full(length - top + 2 * _HALO, top) for top in tops])
    durations = bands + np.arange(-_HALO, height + _HALO)[:, None]
    on_map = (durations >= 0) & (durations < length) & (starts >= 0) & (starts < length)
    first, end = cell_steps(length).T
    numbers = np.full((length, length), len(first))
    numbers[end - first - 1, first] = np.arange(len(first))
    cells = numbers[durations.clip(0, length - 1), starts.clip(0, length - 1)]
    band, row = np.divmod(end - first - 1, height)
    places = row * (len(starts) - 2 * _HALO) + np.flatnonzero(starts == -_HALO)[band] + first
    return cells, on_map, places


class MapHead(nn.Module):
    """Gives each valid cell two logits, `reg` and `cls`."""

    cells: Tensor
    on_map: Tensor
    places: Tensor

    def __init__(
        self, length: int, width: int, samples: int, sampled_width: int, map_width: int
    ) -> None:
        super().__init__()
        self.entry = nn.Conv1d(width, width, 3, padding=1)
        self.spread = _pointwise(width, samples * sampled_width, bias=False)  # the 3-D convolution
        self.bias = nn.Parameter(torch.empty(sampled_width))
        for values in (self.spread.weight, self.bias):
            nn.init.uniform_(values, -((width * samples) ** -0.5), (width * samples) ** -0.5)
        self.narrow = _pointwise(sampled_width, map_width, bias=True)
        self.first, self.second = (nn.Conv2d(map_width, map_width, 3) for _ in range(2))
        self.exit = nn.Linear(map_width, 2)

        matrix = sampling_matrix(length, samples)
        self.matrix, self.transposed = _SparseRows(matrix), _SparseRows(matrix.T.tocsr())
        for name, array in zip(("cells", "on_map", "places"), _canvas(length), strict=True):
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """B,D,T -> B,2,C"""
        steps = self.entry(features).relu_().mT.contiguous()
        tables = _convolve(self.spread, steps[:, None]).reshape(len(steps), -1, len(self.bias))
        at_once = max(1, _CACHED_VALUES // (len(self.places) * len(self.bias)))
        chunks = tables.split(at_once) if tables.is_cpu else [tables]
        return torch.cat([self._maps(chunk) for chunk in chunks]).mT

    def _maps(self, tables: Tensor) -> Tensor:
        x = _Sample.apply(tables, self.bias, self.matrix, self.transposed)
        x = _convolve(self.narrow, x[:, None])[:, 0].relu()
        on_map = self.on_map[..., None].to(x.dtype)  # elsewhere the original pads with zeros
        x = x.index_select(1, self.cells.flatten()).unflatten(1, self.cells.shape) * on_map
        x = (_convolve(self.first, x) * on_map[1:-1, 1:-1]).relu_()
        x = _convolve(self.second, x).relu()
        return self.exit(x).flatten(1, 2).index_select(1, self.places)


def _pointwise(width: int, out_width: int, bias: bool) -> nn.Conv2d:
    """A linear layer. As a convolution with a dilation, which changes nothing for one tap, torch
    always gives it to oneDNN, which on many processors is twice as fast as its BLAS."""
    return nn.Conv2d(width, out_width, 1, dilation=2, bias=bias)


def _convolve(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """With channels last, before and after."""
    return layer(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
