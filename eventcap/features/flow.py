"""Optical flow by OpenCV's dense inverse search, where Estevam et al. use PWC-Net."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eventcap.features.windows import Batch

# Flow is searched on a pyramid level with at least this many pixels a side, then scaled up.
_SEARCH_SIDE = 32


def window_flow(batch: Batch, bound: float) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Flow to the next picture, as (pictures, crops, y, x, 2) in [-1, 1], and each row's index."""
    crops, side = batch.pictures[0].shape[:2]
    colour = np.stack(batch.pictures).reshape(-1, side, 3)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).reshape(-1, crops, side, side)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(max(side // _SEARCH_SIDE, 1).bit_length() - 1)
    starts, index = np.unique(batch.index[:, :-1], return_inverse=True)
    flow = np.zeros((len(starts), crops, side, side, 2), np.float32)
    for place, crop in np.ndindex(len(starts), crops):
        before, after = grey[starts[place] : starts[place] + 2, crop]
        if not np.array_equal(before, after):
            flow[place, crop] = search.calc(before, after, None)  # type: ignore[call-overload]
    flow /= bound
    return flow.clip(-1, 1, out=flow), index.reshape(len(batch.index), -1)
