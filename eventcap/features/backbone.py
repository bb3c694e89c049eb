"""A frozen network with its preprocessing, made fast for inference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from eventcap.core.device import default_device, resolve_precision
from eventcap.data.store import Rows
from eventcap.features.windows import Batch, Framing, Sampling

# Pixels in a batch: a processor is fastest on what fits its cache, a GPU on far more.
_BATCH_PIXELS = {"cpu": 8 * 224 * 224, "cuda": 256 * 224 * 224}

Inputs = Callable[[Batch], tuple[NDArray[np.generic], NDArray[np.int64]]]


def _pictures(batch: Batch) -> tuple[NDArray[np.generic], NDArray[np.int64]]:
    return np.stack(batch.pictures), batch.index


@dataclass
class Backbone:
    """`network` maps (clips, channels, frames, y, x) to (clips, width)."""

    network: nn.Module
    framing: Framing
    sampling: Sampling
    mean: Sequence[float]
    std: Sequence[float]
    precision: str
    inputs: Inputs = _pictures

    def __post_init__(self) -> None:
        self.device = default_device()
        self.dtype = resolve_precision(self.precision, self.device)
        _fold_batch_norms(self.network.eval().requires_grad_(False))
        self.network.to(self.device, self.dtype)
        layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
        for weight in self.network.parameters():
            if weight.ndim in layouts:
                weight.data = weight.data.contiguous(memory_format=layouts[weight.ndim])

    @property
    def rows_per_batch(self) -> int:
        pixels = self.sampling.window * self.framing.crops * self.framing.crop**2
        return max(1, _BATCH_PIXELS[self.device.type] // pixels)

    @cached_property
    def _moments(self) -> Tensor:
        """Tiled along a line of pixels: arithmetic over an axis of three does not vectorise."""
        return torch.tensor([self.mean, self.std], device=self.device).tile(self.framing.crop)

    @torch.inference_mode()
    def __call__(self, batch: Batch) -> Rows:
        values, index = self.inputs(batch)
        mean, std = self._moments
        lines = torch.from_numpy(values).to(self.device).flatten(-2)
        pictures = lines.float().sub_(mean).div_(std).to(self.dtype).view(values.shape)
        windows = pictures.index_select(0, torch.from_numpy(index.ravel()).to(self.device))
        clips = windows.unflatten(0, index.shape).transpose(1, 2).flatten(0, 1)
        rows = self.network(clips.permute(0, 4, 1, 2, 3)).float()
        return rows.unflatten(0, (len(index), -1)).mean(1).cpu().numpy()


def pool(maps: Tensor, pooling: str) -> Tensor:
    """(clips, channels, ...) to (clips, channels)."""
    places = maps.movedim(1, -1).flatten(1, -2).float()
    return places.mean(1) if pooling == "mean" else places.amax(1)


def _fold_batch_norms(network: nn.Module) -> None:
    """mmcv and transformers both keep a convolution and its norm side by side in one module."""
    for module in list(network.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d | nn.Conv3d) and isinstance(
                norm, nn.BatchNorm2d | nn.BatchNorm3d
            ):
                setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(module, norm_name, nn.Identity())
