"""COOT's losses: contrast at three levels, and cycle consistency within a video.

Shapes: B documents, M parts of one, D width.
"""

from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn import functional

from eventcap.core.config import Config
from eventcap.matching.coot import Embeddings
from eventcap.modeling.layers import Padded


class MatchingLossConfig(Config):
    margin: PositiveFloat
    cycle_weight: NonNegativeFloat
    cycle_distance: Literal["mean", "sum"]  # of the squared differences, over channels


def alignment(videos: Tensor, texts: Tensor, margin: float) -> Tensor:
    """Partners must be nearer than any other pair, by the margin. Rows have unit length."""
    cosines = videos @ texts.T
    bar = cosines.diagonal() - margin
    return _mean_off_diagonal((cosines - bar).relu() + (cosines - bar[:, None]).relu())


def separation(videos: Tensor, texts: Tensor, margin: float) -> Tensor:
    """Items of one side must be the margin apart."""
    near = [(side @ side.T - (1 - margin)).relu() for side in (videos, texts)]
    return _mean_off_diagonal(near[0] + near[1])


def cycle(start: Tensor, other: Tensor, mask: Tensor, scale: float) -> Tensor:
    """How far from its own place each of `start` (B,M,D) lands, by way of its soft neighbour."""

    def nearest(queries: Tensor, keys: Tensor) -> Tensor:
        # The query's own square is the same for every key, so the softmax does without it.
        closeness = 2 * queries @ keys.mT - keys.square().sum(-1)[:, None]
        return (scale * closeness).masked_fill(~mask[:, None], -torch.inf).softmax(-1)

    places = torch.arange(mask.shape[1], device=mask.device, dtype=start.dtype)
    landed = nearest(nearest(start, other) @ other, start) @ places
    return (((landed - places).square() * mask).sum(1) / mask.sum(1)).mean()


def matching_loss(
    videos: Embeddings, texts: Embeddings, parts: Padded, config: MatchingLossConfig
) -> dict[str, Tensor]:
    """`parts` numbers each document's parts, and is the same on both sides."""
    with torch.autocast(parts.mask.device.type, enabled=False):  # cosines need their digits
        clips, contexts, wholes = (
            (functional.normalize(v.float()), functional.normalize(t.float()), config.margin)
            for v, t in zip(videos, texts, strict=True)
        )
        contrast = alignment(*clips) + alignment(*contexts) + alignment(*wholes)
        contrast = contrast + separation(*clips) + separation(*wholes)
        seen, said = (functional.embedding(parts.values, x.parts.float()) for x in (videos, texts))
        scale = 1 / seen.shape[-1] if config.cycle_distance == "mean" else 1
        cycles = cycle(said, seen, parts.mask, scale) + cycle(seen, said, parts.mask, scale)
    return {"loss": contrast + config.cycle_weight * cycles, "contrast": contrast, "cycle": cycles}


def _mean_off_diagonal(costs: Tensor) -> Tensor:
    return (costs.sum() - costs.trace()) / max(len(costs) * (len(costs) - 1), 1)
