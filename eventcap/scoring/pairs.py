"""The challenge's pairing of predicted sentences with reference sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from eventcap.data.video import Event
from eventcap.scoring.scores import Floats
from eventcap.segments import Spans, as_spans, tiou

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Captions:
    """One video's events, with each sentence as the id of its tokens."""

    spans: Spans
    sentences: Ids

    @classmethod
    def of(cls, events: Sequence[Event], ids: Mapping[str, int]) -> "Captions":
        spans = as_spans([(event.start, event.end) for event in events])
        return cls(spans, np.array([ids[event.sentence] for event in events], dtype=np.int64))


@dataclass(frozen=True)
class Pairs:
    """Each video's distinct pairs, in video order, and how often each threshold scores them."""

    videos: Ids
    hypotheses: Ids
    references: Ids
    counts: Floats  # (pairs, thresholds)

    @classmethod
    def match(
        cls, videos: Sequence[tuple[Captions, Captions]], tious: Sequence[float], dummy: int
    ) -> "Pairs":
        """Pair a prediction with every event that it overlaps enough, or else with `dummy`."""
        thresholds = np.array(tious)
        places, keys, counts = [], [], []
        for place, (predicted, true) in enumerate(videos):
            hits = tiou(predicted.spans, true.spans)[..., None] >= thresholds
            hits = np.concatenate([hits, ~hits.any(axis=1, keepdims=True)], axis=1)
            rows, columns = np.nonzero(hits.any(axis=2))
            paired = predicted.sentences[rows] << 32 | np.append(true.sentences, dummy)[columns]
            distinct, which = np.unique(paired, return_inverse=True)
            places.append(np.full(len(distinct), place))
            keys.append(distinct)
            counts.append(np.zeros((len(distinct), len(tious))))
            np.add.at(counts[-1], which, hits[rows, columns].astype(np.float64))
        key = np.concatenate(keys)
        return cls(np.concatenate(places), key >> 32, key & 0xFFFFFFFF, np.concatenate(counts))

    def blocks(self, size: int) -> Iterator["Pairs"]:
        """Whole videos, about `size` pairs at a time."""
        starts = np.unique(np.searchsorted(self.videos, self.videos[::size]))
        for start, end in pairwise([*starts, len(self.videos)]):
            part = slice(start, end)
            yield Pairs(
                self.videos[part], self.hypotheses[part], self.references[part], self.counts[part]
            )

    def pool(self, values: Floats) -> Floats:
        """Sum (pairs, 1 or thresholds, k) values into (videos with pairs, thresholds, k)."""
        starts = np.flatnonzero(np.diff(self.videos, prepend=-1))
        return np.add.reduceat(self.counts[..., None] * values, starts)
