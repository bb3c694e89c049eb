"""Retrieval between two sets of embeddings whose rows are partners: R@k and MedR."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eventcap.core.errors import EventcapError
from eventcap.scoring.references import signature
from eventcap.scoring.scores import Floats, Metrics, Scores, Tally, mean

CUTOFFS = (1, 5, 10, 50)
_BLOCK_QUERIES = 512
_TIE = 1e-12  # equal rows can differ by rounding in a matrix product


def score_retrieval(
    queries: ArrayLike, candidates: ArrayLike, ids: Sequence[str] | None = None
) -> Scores:
    """`r_1`, `r_5`, `r_10`, `r_50` and `medr`, with their values at random in `Scores.chance`."""
    ranks = partner_ranks(queries, candidates)
    count = len(ranks)
    names = [str(row) for row in range(count)] if ids is None else list(ids)
    if not len(names) == len(set(names)) == count:
        raise EventcapError(f"{count} pairs of embeddings need {count} distinct ids")
    chance = {f"r_{k}": 100 * min(k / count, 1) for k in CUTOFFS} | {"medr": (count + 1) // 2}
    settings = {"protocol": "retrieval", "candidates": count}
    tally = Tally(names, ranks, _aggregate)
    return Scores(names, [tally], signature(settings), {"queries": count}, chance=chance)


def partner_ranks(queries: ArrayLike, candidates: ArrayLike) -> Floats:
    """Each partner's rank by cosine, from 1. It loses ties, so collapsed embeddings rank last."""
    queries, candidates = _unit_rows(queries), _unit_rows(candidates)
    if queries.shape != candidates.shape:
        raise EventcapError(f"embeddings of shapes {queries.shape} and {candidates.shape} differ")
    ranks = []
    for first in range(0, len(queries), _BLOCK_QUERIES):
        cosines = queries[first : first + _BLOCK_QUERIES] @ candidates.T
        ranks.append((cosines >= cosines.diagonal(first)[:, None] - _TIE).sum(axis=1))
    return np.concatenate(ranks).astype(np.float64)


def _unit_rows(embeddings: ArrayLike) -> Floats:
    rows = np.asarray(embeddings)
    if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "fiu":
        raise EventcapError(f"embeddings are rows of numbers, not {rows.dtype} of {rows.shape}")
    if not np.isfinite(rows).all():
        raise EventcapError("the embeddings hold NaN or infinite values")
    rows = rows.astype(np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(float).tiny)


def _aggregate(weights: Floats, ranks: Floats) -> Metrics:
    recalls = {f"r_{k}": 100 * mean(weights, (ranks <= k).astype(np.float64)) for k in CUTOFFS}
    medians = [np.median(np.repeat(ranks, draw)) for draw in weights.astype(int)]
    return recalls | {"medr": np.floor(medians)}
