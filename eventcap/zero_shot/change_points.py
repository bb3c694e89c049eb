"""Cut a sequence of rows where it changes: exact penalised least squares, in linear time."""

import numpy as np

from eventcap.data.store import Rows


def change_points(rows: Rows, penalty: float, shortest: int, longest: int) -> list[int]:
    """The edges, 0 to len(rows), of the cheapest cut into pieces of `shortest` to `longest` rows.

    A piece costs `penalty` plus its rows' squared distances from their mean.
    """
    count, longest = len(rows), max(longest, 2 * shortest - 1)  # so that every count can be cut
    if count < 2 * shortest:
        return [0, count]
    sums = np.zeros((count + 1, rows.shape[1]))
    np.cumsum(rows, axis=0, dtype=np.float64, out=sums[1:])
    squares = np.einsum("ij,ij->i", sums, sums)
    # The rows' own squares add up to the same under every cut, and are left out of the cost.
    best, previous = np.full(count + 1, np.inf), np.zeros(count + 1, np.intp)
    best[0] = 0
    for end in range(shortest, count + 1):
        starts = slice(max(0, end - longest), end - shortest + 1)
        lengths = end - np.arange(starts.start, starts.stop)
        explained = (squares[end] - 2 * (sums[starts] @ sums[end]) + squares[starts]) / lengths
        costs = best[starts] + penalty - explained
        best[end], previous[end] = costs.min(), starts.start + costs.argmin()
    edges = [count]
    while edges[-1]:
        edges.append(int(previous[edges[-1]]))
    return edges[::-1]
