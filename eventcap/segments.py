"""Pure geometry of time spans. A set of spans is an (n, 2) array of starts and ends."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Spans = NDArray[np.float64]


def as_spans(spans: ArrayLike) -> Spans:
    return np.asarray(spans, dtype=np.float64).reshape(-1, 2)


def tiou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Temporal intersection over union of every pair, in the challenge's exact arithmetic."""
    a, b = as_spans(first)[:, None], as_spans(second)[None]
    starts, ends = (a[..., 0], b[..., 0]), (a[..., 1], b[..., 1])
    intersection = np.maximum(0, np.minimum(*ends) - np.maximum(*starts))
    hull = np.maximum(*ends) - np.minimum(*starts)
    union = np.minimum(hull, ends[1] - starts[1] + ends[0] - starts[0])
    return intersection / (union + 1e-8)


def span_rows(start: float, end: float, duration: float, rows: int) -> slice:
    """The rows that a span takes out of `rows` spread over `duration`: always at least one."""
    first = min(max(int(rows * start / duration), 0), rows - 1)
    return slice(first, min(max(int(rows * end / duration), first + 1), rows))


def thinned(first: int, end: int, max_rows: int) -> NDArray[np.intp]:
    """The rows from `first` to before `end`, or `max_rows` of them evenly spread."""
    if end - first <= max_rows:
        return np.arange(first, end)
    return first + (2 * np.arange(max_rows) + 1) * (end - first) // (2 * max_rows)


def equal_parts(duration: float, count: int) -> Spans:
    edges = np.linspace(0, duration, count + 1)
    return np.stack([edges[:-1], edges[1:]], axis=1)


def nms(spans: ArrayLike, scores: ArrayLike, max_overlap: float) -> list[int]:
    """Indices, best first, of the spans that overlap no better kept one by over `max_overlap`.

    Overlap is the share of the shorter span, so that a span inside a kept one counts in full.
    """
    spans = as_spans(spans)
    starts, ends = spans.T
    order = np.argsort(-np.asarray(scores), kind="stable")
    kept = []
    while len(order):
        best, order = order[0], order[1:]
        kept.append(int(best))
        shared = np.minimum(ends[order], ends[best]) - np.maximum(starts[order], starts[best])
        shorter = np.minimum(ends[order] - starts[order], ends[best] - starts[best])
        order = order[shared <= max_overlap * shorter]
    return kept
