"""How a long span is read by a model that takes only so many rows."""

import numpy as np
from numpy.typing import NDArray


def thinned(first: int, end: int, max_rows: int) -> NDArray[np.intp]:
    """The rows from `first` to before `end`, or `max_rows` of them evenly spread."""
    if end - first <= max_rows:
        return np.arange(first, end)
    return first + (2 * np.arange(max_rows) + 1) * (end - first) // (2 * max_rows)
