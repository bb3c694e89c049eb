"""Videos and paragraphs in the one form that both towers read: a whole, and its parts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eventcap.modeling.batching import Indices
from eventcap.modeling.layers import Padded
from eventcap.segments import thinned

_SHORT = 8  # up to this length, sequences gain less from being apart than another pass costs


class Document(NamedTuple):
    rows: NDArray[Any]  # frames, token rows or token ids
    parts: list[Indices]  # the rows of each clip or sentence
    whole: Indices

    @classmethod
    def cut(cls, rows: NDArray[Any], places: Sequence[Sequence[int]], max_rows: int) -> "Document":
        """Parts from their first and end rows. It keeps only the rows that something reads."""
        picks = [thinned(first, end, max_rows) for first, end in [*places, (0, len(rows))]]
        if len(rows) > max_rows:
            used = np.unique(np.concatenate(picks))
            rows, picks = rows[used], [np.searchsorted(used, pick) for pick in picks]
        return cls(rows, picks[:-1], picks[-1])

    @classmethod
    def joined(cls, parts: Sequence[NDArray[Any]], max_rows: int) -> "Document":
        edges = np.cumsum([0, *map(len, parts)]).tolist()
        return cls.cut(np.concatenate(parts), list(pairwise(edges)), max_rows)


class Documents(NamedTuple):
    """A batch. Each row is there once, however many sequences read it."""

    rows: Tensor
    groups: list[Padded]  # sequences of row numbers, those of similar length together
    order: Tensor  # where among the groups each part lies, and then each whole
    parts: Padded  # each document's part numbers

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Documents":
        firsts = np.cumsum([0, *(len(document.rows) for document in documents)])
        placed = list(zip(documents, firsts, strict=False))
        sequences = [part + first for document, first in placed for part in document.parts]
        sequences += [document.whole + first for document, first in placed]
        sizes = np.ceil(np.log2([max(len(sequence), _SHORT) for sequence in sequences]))
        members = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        edges = np.cumsum([len(document.parts) for document in documents])
        return cls(
            torch.from_numpy(np.concatenate([document.rows for document in documents])),
            [Padded.of([sequences[index] for index in group]) for group in members],
            torch.from_numpy(np.concatenate(members).argsort()),
            Padded.of(np.split(np.arange(edges[-1]), edges[:-1])),
        )

    def to(self, device: torch.device) -> "Documents":
        groups = [group.to(device) for group in self.groups]
        return Documents(self.rows.to(device), groups, self.order.to(device), self.parts.to(device))
