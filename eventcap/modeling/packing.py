"""A batch's real rows without its padding, for the layers that treat each row alone.

Shapes: B batch, T rows, N real rows in all.
"""

from typing import Any

import torch
from torch import Tensor


class Packing:
    """Moves rows between B,T,D and N,D.

    Off the CPU, counting the real rows would make the host wait, so there both moves leave the
    batch padded, as they do when there is no mask or no padding.
    """

    def __init__(self, mask: Tensor | None = None) -> None:
        self.mask, self._moves = mask, None
        if mask is not None and mask.is_cpu and not mask.all():
            real = mask.flatten()
            sources = (real.cumsum(0) - 1).clamp_(min=0)
            self._moves = real.nonzero()[:, 0], sources, (~real).nonzero()[:, 0]

    def pack(self, x: Tensor) -> Tensor:
        return x if self._moves is None else _Move.apply(x.flatten(0, 1), False, *self._moves)

    def pad(self, x: Tensor) -> Tensor:
        """What the padding then holds is finite, and means nothing."""
        if self._moves is None or self.mask is None:
            return x
        return _Move.apply(x, True, *self._moves).unflatten(0, self.mask.shape)


UNPACKED = Packing()


class _Move(torch.autograd.Function):
    """Each move is the other's gradient. Both gather rows, which is faster than scattering."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, padding: bool, places: Tensor, sources: Tensor, gaps: Tensor
    ) -> Tensor:
        ctx.back = not padding, places, sources, gaps
        if padding:
            return x.index_select(0, sources).index_fill_(0, gaps, 0)
        return x.index_select(0, places)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        return _Move.apply(slope, *ctx.back), None, None, None, None
