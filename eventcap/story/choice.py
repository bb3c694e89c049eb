"""Choose a video's events as a set, for the highest expected precision and recall."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt

from eventcap.core.config import Config

Floats = NDArray[np.floating]
Cells = NDArray[np.intp]


class ChoiceConfig(Config):
    recall_weight: PositiveFloat  # against precision's 1; more gives more events
    margin: float = Field(ge=0, lt=0.5)  # the share of an event, at each end, that others may share
    max_events: PositiveInt


def choose_events(spans: Cells, precision: Floats, recall: Floats, config: ChoiceConfig) -> Cells:
    """The indices, in order of time, of the spans with disjoint cores that maximise
    mean(precision) + recall_weight * sum(recall). Exact, by a dynamic program for each count."""
    trim = (config.margin * (spans[:, 1] - spans[:, 0])).astype(np.intp)
    starts, ends = spans[:, 0] + trim, spans[:, 1] - trim
    by_end = np.argsort(ends, kind="stable")
    starts, ends = starts[by_end], ends[by_end]
    # How many spans have ended by the time that each one starts.
    before = np.searchsorted(ends, starts, side="right")
    best, chosen = -np.inf, []
    for count in range(1, config.max_events + 1):
        gains = (precision / count + config.recall_weight * recall)[by_end]
        totals = [gains]  # totals[k][i]: the best of k + 1 spans, of which i is the last
        for _ in range(count - 1):
            totals.append(gains + np.append(-np.inf, np.maximum.accumulate(totals[-1]))[before])
        if totals[-1].max() > best:
            best, chosen, limit = totals[-1].max(), [], len(spans)
            for total in reversed(totals):
                chosen.append(total[:limit].argmax())
                limit = before[chosen[-1]]
    found = by_end[chosen]
    return found[np.lexsort(spans[found].T[::-1])]
