"""SODA_c (Fujita et al., 2020): how well the predictions tell the story, in order and once."""

import numpy as np

from eventcap.scoring.pairs import Captions, Ids
from eventcap.scoring.scores import Floats, Metrics, Tally, mean
from eventcap.segments import tiou


class Stories:
    """The predicted and true events of one reference file's videos, which must not be none.

    `hypotheses` and `references` are the overlapping pairs, whose METEOR `tally` needs. As in
    SODA's own evaluator, the prediction acts as the reference.
    """

    def __init__(self, videos: dict[str, tuple[Captions, Captions]]) -> None:
        self._videos = list(videos)
        self._overlaps: list[Floats] = []
        hypotheses, references = [], []
        for predicted, true in videos.values():
            predicted, true = _by_start(predicted), _by_start(true)
            self._overlaps.append(tiou(true.spans, predicted.spans))
            events, predictions = np.nonzero(self._overlaps[-1])
            hypotheses.append(true.sentences[events])
            references.append(predicted.sentences[predictions])
        self.hypotheses: Ids = np.concatenate(hypotheses)
        self.references: Ids = np.concatenate(references)

    def tally(self, meteor: Floats) -> Tally:
        scores, used = [], 0
        for overlaps in self._overlaps:
            gains, count = overlaps.copy(), int(np.count_nonzero(overlaps))
            gains[np.nonzero(overlaps)] *= meteor[used : used + count]
            used += count
            # The harmonic mean of total / predictions and total / events.
            scores.append(2 * best_ordered_matching(gains) / sum(gains.shape))
        return Tally(self._videos, np.array(scores), _aggregate)


def best_ordered_matching(gains: Floats) -> float:
    """The largest sum of gains over one-to-one matches of rows and columns that never cross."""
    best = np.zeros(gains.shape[1] + 1)
    for row in gains:
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + row))
    return float(best[-1])


def _by_start(captions: Captions) -> Captions:
    order = np.argsort(captions.spans[:, 0], kind="stable")
    return Captions(captions.spans[order], captions.sentences[order])


def _aggregate(weights: Floats, scores: Floats) -> Metrics:
    return {"soda_c": 100 * mean(weights, scores)}
