"""Soft non-maximum suppression, as BMN does it."""

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from eventcap.core.config import Config, Share
from eventcap.data.video import Proposals
from eventcap.segments import Spans


class SoftNmsConfig(Config):
    keep: PositiveInt
    sigma: PositiveFloat
    # Overlap is penalised above a threshold that rises, with the kept span's length, between these.
    low: Share
    high: Share


def soft_nms(spans: Spans, scores: NDArray[np.floating], config: SoftNmsConfig) -> Proposals:
    """The best spans with their decayed scores. Spans are shares of the video, and not empty."""
    starts, ends = np.ascontiguousarray(spans.T)
    lengths, scores = ends - starts, scores.astype(np.float64)
    thresholds = config.low + (config.high - config.low) * lengths
    kept = np.empty(min(config.keep, len(scores)), np.intp)
    kept_scores = np.empty(len(kept))
    for rank in range(len(kept)):
        best = kept[rank] = scores.argmax()
        kept_scores[rank] = scores[best]
        shared = np.minimum(ends, ends[best]) - np.maximum(starts, starts[best])
        overlaps = shared / (lengths + lengths[best] - shared)
        near = (overlaps > thresholds[best]).nonzero()[0]
        scores[near] *= np.exp(overlaps[near] ** 2 / -config.sigma)
        scores[best] = -1
    return Proposals(spans[kept], kept_scores)
