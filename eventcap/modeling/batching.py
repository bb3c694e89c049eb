"""Batches of similar lengths, so that little of the work is padding."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.intp]

# Sorting within pools, not overall, keeps a batch's members changing from epoch to epoch.
POOL_BATCHES = 48


def shuffled_batches(lengths: ArrayLike, size: int, rng: np.random.Generator) -> list[Indices]:
    """One epoch's batches. `lengths` has a row an example, and a column a padded dimension."""
    table = np.asarray(lengths).reshape(len(np.asarray(lengths)), -1)
    groups = _split(rng.permutation(len(table)), POOL_BATCHES * size)
    for column, left in zip(table.T, range(table.shape[1] - 1, -1, -1), strict=True):
        batches_a_group = round(POOL_BATCHES ** (left / table.shape[1]))
        ordered = (group[np.argsort(column[group], kind="stable")] for group in groups)
        groups = [part for group in ordered for part in _split(group, batches_a_group * size)]
    return [groups[index] for index in rng.permutation(len(groups))]


def sorted_batches(lengths: ArrayLike, max_rows: int, max_size: int = 512) -> Iterator[Indices]:
    """Batches for inference, each with at most `max_rows` padded rows (or one example)."""
    sizes = np.asarray(lengths)
    order = np.argsort(-sizes, kind="stable")
    while len(order):
        count = min(max_size, max(1, max_rows // int(sizes[order[0]])))
        yield order[:count]
        order = order[count:]


def _split(indices: Indices, size: int) -> list[Indices]:
    return [indices[first : first + size] for first in range(0, len(indices), size)]
