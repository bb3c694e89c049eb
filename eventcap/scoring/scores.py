"""Scores that keep each video's statistics, so that any resample of the videos can be scored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eventcap.core.errors import EventcapError

Floats = NDArray[np.float64]
Metrics = dict[str, Floats]

RESAMPLES = 1000
CURVE = "ar_curve"
_BLOCK = 250  # rows of weights at a time


@dataclass(frozen=True)
class Tally:
    """Statistics, one row a video, and the rule that turns them into metrics.

    `aggregate(weights, statistics)` takes (draws, videos) weights, the number of times that each
    video counts, and gives each metric for each draw. With `tious`, axis 1 is the threshold.
    """

    videos: Sequence[str]
    statistics: Floats
    aggregate: Callable[[Floats, Floats], Metrics]
    tious: Sequence[float] = ()


class Interval(NamedTuple):
    low: float
    high: float


class Curve(NamedTuple):
    """Average recall against the average number of proposals, with its 95% band."""

    proposals: list[float]
    recall: list[float]
    low: list[float]
    high: list[float]


class Difference(NamedTuple):
    """`difference` is b - a; `low` and `high` bound its 95% interval; `p` is two-sided."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Scores:
    """Metrics x100. One that several tallies give, one for each reference file, is their mean."""

    videos: Sequence[str]
    tallies: Sequence[Tally]
    signature: str
    coverage: dict[str, int]
    notes: Sequence[str] = ()  # what a reader must know before trusting the figures
    chance: dict[str, float] = field(default_factory=dict)
    curve_proposals: Sequence[float] = ()

    def metrics(self) -> dict[str, float]:
        return {name: float(value[0]) for name, value in _scalars(self._whole()).items()}

    def summary(self) -> dict[str, Any]:
        """One flat object: the metrics, the signature and the coverage."""
        chance = {f"chance_{name}": value for name, value in self.chance.items()}
        notes = {"notes": " ".join(self.notes)} if self.notes else {}
        return self.metrics() | chance | {"signature": self.signature} | self.coverage | notes

    def intervals(self, resamples: int = RESAMPLES, seed: int = 0) -> dict[str, Interval]:
        """95% intervals, over videos."""
        draws = _scalars(self.resample(resamples, seed))
        return {name: Interval(*interval(values)) for name, values in draws.items()}

    def curve(self, resamples: int = RESAMPLES, seed: int = 0) -> Curve:
        """The AR-against-AN curve of scored proposals."""
        band = interval(self.resample(resamples, seed)[CURVE])
        return Curve(list(self.curve_proposals), self._whole()[CURVE][0].tolist(), *band)

    def per_tiou(self) -> dict[float, dict[str, float]]:
        """The metrics that depend on a threshold, at each one."""
        tallies = defaultdict(list)
        for tally in self.tallies:
            for index, tiou in enumerate(tally.tious):
                tallies[tiou].append(replace(tally, statistics=tally.statistics[:, [index]]))
        return {tiou: replace(self, tallies=tallies[tiou]).metrics() for tiou in sorted(tallies)}

    def per_video(self) -> dict[str, dict[str, float]]:
        """Each video scored alone, without the metrics that skip it."""
        count = len(self.videos)
        alone = (np.eye(min(_BLOCK, count - at), count, at) for at in range(0, count, _BLOCK))
        metrics = _scalars(self._aggregate(alone))
        return {
            video: {name: float(v[row]) for name, v in metrics.items() if not np.isnan(v[row])}
            for row, video in enumerate(self.videos)
        }

    def resample(self, resamples: int = RESAMPLES, seed: int = 0) -> Metrics:
        """Each metric on each bootstrap draw. Equal seeds and videos give equal draws."""
        return self._aggregate(_draws(len(self.videos), resamples, seed))

    def _whole(self) -> Metrics:
        return self._aggregate([np.ones((1, len(self.videos)))])

    def _aggregate(self, blocks: Iterable[Floats]) -> Metrics:
        places = {video: place for place, video in enumerate(self.videos)}
        columns = [[places[video] for video in tally.videos] for tally in self.tallies]
        results = defaultdict(list)
        for weights in blocks:
            found = defaultdict(list)
            # A draw that holds none of a tally's videos gives NaN, which is left out.
            with np.errstate(divide="ignore", invalid="ignore"):
                for tally, own in zip(self.tallies, columns, strict=True):
                    for name, values in tally.aggregate(weights[:, own], tally.statistics).items():
                        found[name].append(values)
                for name, parts in found.items():
                    results[name].append(np.nansum(parts, axis=0) / (~np.isnan(parts)).sum(axis=0))
        return {name: np.concatenate(parts) for name, parts in results.items()}


def compare(
    a: Scores, b: Scores, resamples: int = RESAMPLES, seed: int = 0
) -> dict[str, Difference]:
    """Paired bootstrap: both systems are scored on the same resamples of the videos."""
    if a.signature != b.signature or list(a.videos) != list(b.videos):
        raise EventcapError(
            f"scores of different protocols or references cannot be compared: {a.signature} "
            f"and {b.signature}"
        )
    first, second = a.metrics(), b.metrics()
    draws_a, draws_b = a.resample(resamples, seed), b.resample(resamples, seed)
    differences = {}
    for name in (name for name in first if name in second):
        gains = (draws_b[name] - draws_a[name]).round(10)  # a tie is not broken by rounding error
        gains = gains[~np.isnan(gains)]
        tail = int(min((gains <= 0).sum(), (gains >= 0).sum()))
        p = min(1.0, 2 * (tail + 1) / (len(gains) + 1))
        low, high = interval(gains)
        differences[name] = Difference(
            first[name], second[name], second[name] - first[name], low, high, p
        )
    return differences


def mean(weights: Floats, values: Floats) -> Floats:
    """The weighted means, one row a draw, of values with one row a video."""
    return ((weights @ values).T / weights.sum(axis=1)).T


def _draws(videos: int, resamples: int, seed: int) -> Iterator[Floats]:
    random = np.random.default_rng(seed)
    for done in range(0, resamples, _BLOCK):
        picks = random.integers(videos, size=(min(_BLOCK, resamples - done), videos))
        yield np.array([np.bincount(draw, minlength=videos) for draw in picks], dtype=np.float64)


def _scalars(metrics: Metrics) -> Metrics:
    return {name: values for name, values in metrics.items() if name != CURVE}


def interval(draws: Floats) -> list[Any]:
    """The percentile bootstrap's 95% interval: its low end, then its high one."""
    return np.nanpercentile(draws, [2.5, 97.5], axis=0).tolist()
