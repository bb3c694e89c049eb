"""How often two codewords occur near each other in a video."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from eventcap.core.config import Config


class CooccurrenceConfig(Config):
    window: PositiveInt  # clips on each side
    # What a pair adds. `distance`: 1 / distance, as in GloVe. `count`: 1, as the paper prints it.
    # `position`: 1 / max(|j - 1|, 1) for a neighbour at place j, a typo in the authors' code.
    weighting: Literal["distance", "count", "position"]


def count_pairs(
    videos: Sequence[NDArray[np.intp]], words: int, config: CooccurrenceConfig
) -> NDArray[np.float32]:
    """The words x words matrix Z, from each video's sequence of codewords."""
    ids = np.concatenate(videos)
    places = np.concatenate([np.arange(len(video)) for video in videos])
    counts = np.zeros(words * words)
    for distance in range(1, min(config.window, int(places.max())) + 1):
        later = np.flatnonzero(places >= distance)  # which keeps pairs within one video
        for centre, neighbour in (later, later - distance), (later - distance, later):
            weights: float | NDArray[np.float64] = 1.0
            if config.weighting == "distance":
                weights = 1 / distance
            elif config.weighting == "position":
                weights = 1 / np.maximum(np.abs(places[neighbour] - 1), 1)
            np.add.at(counts, ids[centre] * words + ids[neighbour], weights)
    return counts.reshape(words, words).astype(np.float32)
