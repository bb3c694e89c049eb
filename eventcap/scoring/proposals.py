"""Scores of spans alone, which need no Java: precision, recall and F1; AR@AN and its AUC."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from eventcap.data.video import Proposals, Video
from eventcap.scoring.protocol import Protocol, RecallProtocol
from eventcap.scoring.references import References, coverage_notes
from eventcap.scoring.scores import CURVE, Floats, Metrics, Scores, Tally, mean
from eventcap.segments import Spans, as_spans, tiou

REPORTED_COUNTS = (1, 5, 10, 100)
CURVE_SHARES = np.arange(1, 101) / 100


def score_proposals(
    proposals: Mapping[str, Proposals],
    references: Sequence[Sequence[Video]],
    protocol: Protocol = Protocol(),
    recall: RecallProtocol | None = RecallProtocol(),
) -> Scores:
    """Precision, recall and F1 on all reference files and, given `recall`, AR on the first."""
    truth = References(references)
    spans = {video: found.spans for video, found in truth.match(proposals).items()}
    tallies = [localisation(spans, truth, protocol)]
    settings = {"protocol": "proposals", "tiou": protocol.tious, "max": protocol.max_proposals}
    counts: list[float] = []
    if recall:
        tallies.append(average_recall(spans, truth.files[0], recall))
        settings |= {"ar-tiou": recall.tious, "ar-max": recall.max_proposals}
        counts = (CURVE_SHARES * recall.max_proposals).round(2).tolist()
    coverage = truth.coverage(spans)
    signature, notes = truth.signature(settings), coverage_notes(coverage)
    return Scores(truth.videos, tallies, signature, coverage, notes, curve_proposals=counts)


def localisation(spans: Mapping[str, Spans], truth: References, protocol: Protocol) -> Tally:
    """Each video's precision and recall at each threshold, each from its best reference file."""
    thresholds = np.array(protocol.tious)[:, None]
    statistics = np.zeros((len(truth.videos), len(thresholds), 2))
    for best, video in zip(statistics, truth.videos, strict=True):
        if len(spans.get(video, ())):
            for reference in truth.of(video):
                overlaps = tiou(spans[video][: protocol.max_proposals], reference.spans)
                for column, closest in enumerate([overlaps.max(axis=1), overlaps.max(axis=0)]):
                    hit = (closest > thresholds).sum(axis=1) / len(closest)
                    best[:, column] = np.maximum(best[:, column], hit)
    return Tally(truth.videos, statistics, _precision_and_recall, protocol.tious)


def harmonic_mean(first: Floats, second: Floats) -> Floats:
    return 2 * first * second / np.maximum(first + second, np.finfo(float).tiny)


def average_recall(
    spans: Mapping[str, Spans], videos: Mapping[str, Video], protocol: RecallProtocol
) -> Tally:
    """Events found at each threshold and average number of proposals; last, the events in all.

    Every video keeps the same share of its list, rounded down as mmaction2 rounds it.
    """
    ranked = [spans.get(video, as_spans([])) for video in videos]
    budget = protocol.max_proposals * len(videos)
    ratio = budget / max(sum(map(len, ranked)), 1)
    ranked = [found[: int(len(found) * ratio)] for found in ranked]
    reported = [count for count in REPORTED_COUNTS if count <= protocol.max_proposals]
    shares = np.concatenate([CURVE_SHARES, np.array(reported) / protocol.max_proposals])
    shares *= budget / max(sum(map(len, ranked)), 1)

    thresholds = np.array(protocol.tious)[:, None, None]
    statistics = np.zeros((len(videos), len(thresholds), len(shares) + 1))
    for row, found, video in zip(statistics, ranked, videos.values(), strict=True):
        row[:, -1] = len(video.events)
        if len(found):
            hits = _single_precision_tiou(video.spans, found) >= thresholds
            first_hit = np.where(hits.any(axis=2), hits.argmax(axis=2), np.inf)
            row[:, :-1] = (first_hit[..., None] < np.floor(len(found) * shares)).sum(axis=1)
    return Tally(list(videos), statistics, partial(_recall_curve, reported), protocol.tious)


def _single_precision_tiou(events: Spans, proposals: Spans) -> Floats:
    """mmaction2's arithmetic. The caption evaluator's epsilon would lose every exact tie."""
    a, b = events.astype(np.float32)[:, None], proposals.astype(np.float32)[None]
    shared = (np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0])).clip(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return shared / ((a[..., 1] - a[..., 0]) + (b[..., 1] - b[..., 0]) - shared)


def _precision_and_recall(weights: Floats, statistics: Floats) -> Metrics:
    precision, recall = 100 * mean(weights, statistics.mean(axis=1)).T
    return {"precision": precision, "recall": recall, "f1": harmonic_mean(precision, recall)}


def _recall_curve(reported: Sequence[int], weights: Floats, statistics: Floats) -> Metrics:
    totals = weights @ statistics.mean(axis=1)
    curve, points = np.split(100 * totals[:, :-1] / totals[:, -1:], [len(CURVE_SHARES)], axis=1)
    metrics = {f"ar_{count}": values for count, values in zip(reported, points.T, strict=True)}
    return metrics | {"auc": np.asarray(np.trapezoid(curve, CURVE_SHARES)), CURVE: curve}
