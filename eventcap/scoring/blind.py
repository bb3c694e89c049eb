"""Baselines that never see a video, only its duration. Each is fitted on training videos."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eventcap.core.errors import EventcapError
from eventcap.data.video import Event, Proposals, Video
from eventcap.scoring.meteor import ALPHA
from eventcap.scoring.ngrams import ngram_scores
from eventcap.scoring.pairs import Ids, Pairs
from eventcap.scoring.proposals import harmonic_mean
from eventcap.scoring.protocol import Protocol, RecallProtocol
from eventcap.scoring.scores import Floats
from eventcap.segments import Spans, equal_parts, tiou

MAX_PARTS = 20
MAX_DEPTH = 13  # 91 spans, within the 100 that the papers allow
_EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SHORTLIST = 50
_SAMPLE_SENTENCES = 2000


@dataclass(frozen=True)
class BlindProposals:
    """The same spans for every video, best first, as shares of its duration."""

    shares: Spans

    @classmethod
    def fit_partitions(cls, train: Sequence[Video], protocol: Protocol = Protocol()) -> Self:
        """The whole, its halves, its thirds and so on, as far as gives the best F1."""
        partitions = [equal_parts(1, count) for count in range(1, MAX_DEPTH + 1)]
        options = [np.concatenate(partitions[:depth]) for depth in range(1, MAX_DEPTH + 1)]
        timeline = _Timeline(train)
        return cls(max(options, key=lambda shares: _f1(timeline.hits(shares, protocol))))

    @classmethod
    def fit_grid(cls, train: Sequence[Video], recall: RecallProtocol = RecallProtocol()) -> Self:
        """All spans of the even grid with the best average recall within the budget.

        They are ordered so that each adds the most recall to those before it.
        """
        events, thresholds = _Timeline(train).events, np.sort(recall.tious)
        grids = [_grid(parts) for parts in range(1, MAX_PARTS + 1)]
        # For each event and span, the number of thresholds that their overlap reaches.
        options = (
            (grid, np.searchsorted(thresholds, tiou(events, grid), "right").astype(np.int8))
            for grid in grids
            if len(grid) <= recall.max_proposals
        )
        grid, gains = max(options, key=lambda option: option[1].max(axis=1).sum())
        order: list[int] = []
        for _ in grid:
            totals = gains.sum(axis=0)
            totals[order] = -1
            order.append(int(totals.argmax()))
            gains = (gains - gains[:, order[-1:]]).clip(0)
            gains = gains[gains.any(axis=1)]
        return cls(grid[order])

    def propose(self, videos: Iterable[Video]) -> dict[str, Proposals]:
        scores = np.linspace(1, 0, len(self.shares), endpoint=False)
        return {video.id: Proposals(self.shares * video.duration, scores) for video in videos}


@dataclass(frozen=True)
class BlindCaptions:
    """A video cut into equal events, each described by one training `sentence`.

    Their number is `scale * duration ** exponent`, rounded.
    """

    scale: float
    exponent: float
    sentence: str

    @classmethod
    def fit(cls, train: Sequence[Video], protocol: Protocol = Protocol()) -> Self:
        """The rule for the number with the best F1, and the sentence most like the others."""
        timeline = _Timeline(train)
        durations, videos = timeline.durations, np.arange(len(timeline.durations))
        counts = range(1, MAX_PARTS + 1)
        hits = np.stack([timeline.hits(equal_parts(1, count), protocol) for count in counts])
        rules = [
            (float(typical / np.median(durations) ** exponent), exponent)
            for exponent in _EXPONENTS
            for typical in np.arange(1, MAX_PARTS, 0.5)
        ]
        best = max(rules, key=lambda rule: _f1(hits[_parts(durations, *rule) - 1, videos]))
        return cls(*best, _consensus(train))

    def events(self, videos: Iterable[Video]) -> dict[str, list[Event]]:
        def spans(duration: float) -> Spans:
            return equal_parts(duration, int(_parts(duration, self.scale, self.exponent)))

        return {video.id: self.describe(spans(video.duration)) for video in videos}

    def true_segments(self, videos: Iterable[Video]) -> dict[str, list[Event]]:
        return {video.id: self.describe(video.spans) for video in videos}

    def describe(self, spans: Spans) -> list[Event]:
        return [Event(start, end, self.sentence) for start, end in spans.tolist()]


class _Timeline:
    """Every training event as a share of its video, so that one matrix scores a set of spans."""

    def __init__(self, train: Sequence[Video]) -> None:
        timed = [video for video in train if video.events]
        if not timed:
            raise EventcapError("the video-blind baselines need training videos with timed events")
        self.events = np.concatenate([video.spans / video.duration for video in timed])
        self.durations = np.array([video.duration for video in timed])
        self._counts = np.array([len(video.events) for video in timed])
        self._starts = np.cumsum(self._counts) - self._counts

    def hits(self, shares: Spans, protocol: Protocol) -> Floats:
        """(videos, 2): each video's precision and recall."""
        overlaps = tiou(self.events, shares)
        closest = np.maximum.reduceat(overlaps, self._starts)
        precision = np.mean([(closest > tau).mean(axis=1) for tau in protocol.tious], axis=0)
        found = (overlaps.max(axis=1)[:, None] > np.array(protocol.tious)).mean(axis=1)
        return np.column_stack([precision, np.add.reduceat(found, self._starts) / self._counts])


def _f1(hits: Floats) -> float:
    return float(harmonic_mean(*hits.mean(axis=0)))


def _parts(durations: ArrayLike, scale: float, exponent: float) -> Ids:
    return np.clip(np.rint(scale * np.power(durations, exponent)), 1, MAX_PARTS).astype(np.int64)


def _grid(parts: int) -> Spans:
    return np.stack(np.triu_indices(parts + 1, k=1), axis=1) / parts


def _consensus(train: Sequence[Video]) -> str:
    """The sentence with the highest product of CIDEr and of stand-ins for METEOR and SODA_c.

    Those are word overlaps, weighted as METEOR weighs recall, which favours the longest
    sentences, and as SODA_c weighs precision, which favours the shortest.
    """
    videos = [video for video in train if video.events]
    sentences = [event.sentence.strip() for video in videos for event in video.events]
    words = [re.findall(r"\w+", sentence.lower()) for sentence in sentences]
    lengths, shared = np.array([len(own) for own in words]), _mean_shared_words(words)
    texts = [" ".join(own) for own in words]

    def overlap(recall_weight: float) -> Floats:
        length = (1 - recall_weight) * lengths + recall_weight * lengths.mean()
        return shared / np.maximum(length, 1)

    distinct = np.unique(np.array(texts, dtype=object), return_index=True)[1]
    shortlist = distinct[np.argsort(-overlap(0.5)[distinct], kind="stable")[:_SHORTLIST]]
    owners = np.repeat(np.arange(len(videos)), [len(video.events) for video in videos])
    sample = np.flatnonzero(owners % math.ceil(len(sentences) / _SAMPLE_SENTENCES) == 0)

    def cider(candidate: int) -> float:
        hypotheses, once = np.full(len(sample), candidate), np.ones((len(sample), 1))
        return ngram_scores(Pairs(owners[sample], hypotheses, sample, once), texts)[..., -1].mean()

    overlaps = (overlap(ALPHA) * overlap(1 - ALPHA))[shortlist]
    merits = overlaps * [cider(candidate) for candidate in shortlist]
    return sentences[shortlist[merits.argmax()]]


def _mean_shared_words(sentences: Sequence[Sequence[str]]) -> Floats:
    """How many words each sentence shares with a random one. A second "a" needs a second "a"."""
    numbered = [
        [(word, nth) for word, count in Counter(words).items() for nth in range(count)]
        for words in sentences
    ]
    counts = Counter(item for items in numbered for item in items)
    return np.array([sum(counts[item] for item in items) for items in numbered]) / len(sentences)
