"""Choose a video's events as a set, for the highest expected precision and recall."""

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from eventcap.core.config import Config, Share

Floats = NDArray[np.floating]
Cells = NDArray[np.intp]


class ChoiceConfig(Config):
    recall_weight: PositiveFloat  # against precision's 1; more gives more events
    max_events: PositiveInt
    # What the precision of a story of one event counts for. CIDEr weighs phrases within a video,
    # and gives nothing to a video with a single pair of sentences.
    lone_worth: Share = 1.0


def choose_events(spans: Cells, precision: Floats, recall: Floats, config: ChoiceConfig) -> Cells:
    """The indices, in order of time, of the spans that do not overlap and maximise
    mean(precision) + recall_weight * sum(recall), where a lone span's precision is multiplied by
    `lone_worth`. Exact, by a dynamic program for each count."""
    by_end = np.argsort(spans[:, 1], kind="stable")
    starts, ends = spans[by_end].T
    # How many spans have ended by the time that each one starts.
    before = np.searchsorted(ends, starts, side="right")
    best = -np.inf
    chosen: list[np.intp] = []
    for count in range(1, config.max_events + 1):
        share = config.lone_worth if count == 1 else 1 / count
        gains = (share * precision + config.recall_weight * recall)[by_end]
        totals = [gains]  # totals[k][i]: the best of k + 1 spans, of which i is the last
        for _ in range(count - 1):
            totals.append(gains + np.append(-np.inf, np.maximum.accumulate(totals[-1]))[before])
        if totals[-1].max() > best:
            best, chosen, limit = totals[-1].max(), [], len(spans)
            for total in reversed(totals):
                chosen.append(total[:limit].argmax())
                limit = before[chosen[-1]]
    return by_end[chosen[::-1]]
