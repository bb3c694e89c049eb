"""A 3x3x3 convolution in half the multiplications: Winograd's F(4, 3) along time.

Four output frames take six 2D convolutions, of mixed frames with mixed kernels, and not twelve.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_TILE = 4
# With infinity, where the polynomials are evaluated. These amplify rounding little, and all
# factors that they give to frames are exact in bfloat16.
_POINTS = np.array([0, 0.75, -0.75, 1.5, -1.5])


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """Those of the input frames (6, 6), the kernel's frames (6, 3) and the output frames (6, 4)."""

    def values(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])

    others = [np.poly(_POINTS[point != _POINTS]) for point in _POINTS]
    inputs = [*(np.append(poly[::-1], 0) for poly in others), np.poly(_POINTS)[::-1]]
    scales = [*map(np.polyval, others, _POINTS), 1]
    matrices = np.array(inputs), values(3) / np.array(scales)[:, None], values(_TILE)
    spread, kernel, gather = (torch.tensor(matrix, dtype=torch.float32) for matrix in matrices)
    return spread, kernel, gather


class WinogradConv(nn.Module):
    """Stands in for a Conv3d with a bias, stride 1 and padding 1, on a multiple of four frames."""

    spread: Tensor
    gather: Tensor

    def __init__(self, conv: Any) -> None:
        super().__init__()
        spread, kernel, gather = _transforms()
        self.register_buffer("spread", spread)
        self.register_buffer("gather", gather.T)
        kernels = torch.einsum("pt,oithw->poihw", kernel, conv.weight.detach())
        self.kernels = nn.ParameterList(kernels.unbind())
        self.bias = conv.bias

    def forward(self, clips: Tensor) -> Tensor:
        return torch.stack([self._convolve(clip) for clip in clips.movedim(1, -1)]).movedim(-1, 1)

    def _convolve(self, clip: Tensor) -> Tensor:
        """(frames, y, x, channels), a tile at a time, which stays in the cache."""
        frames, height, width, _ = clip.shape
        result = clip.new_empty(frames, height, width, len(self.kernels[0]))
        for start in range(0, frames, _TILE):
            first, stop = max(start - 1, 0), min(start + _TILE + 1, frames)  # the rest is padding
            spread = self.spread[:, first - start + 1 : stop - start + 1]
            mixed = (spread @ clip[first:stop].flatten(1)).view(-1, 1, *clip.shape[1:])
            products = [
                functional.conv2d(picture.movedim(-1, 1), kernel, padding=1).movedim(1, -1)
                for picture, kernel in zip(mixed, self.kernels, strict=True)
            ]
            tile = result[start : start + _TILE].flatten(1)
            torch.mm(self.gather, torch.cat(products).flatten(1), out=tile)
        return result.add_(self.bias)
