"""Pretrained word vectors from a GloVe text file: a word and its numbers on each line."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from eventcap.core.errors import EventcapError
from eventcap.data.store import Rows


def read_word_vectors(path: Path, words: Collection[str]) -> dict[str, Rows]:
    """The vectors of those `words` that the file has. Other lines are not parsed."""
    wanted, vectors = {word.encode() for word in words}, {}
    with path.open("rb") as file:
        width = len(file.readline().split()) - 1
        if width < 2:
            raise EventcapError(f"{path}, line 1: expected a word and its vector")
        file.seek(0)
        for number, line in enumerate(file, 1):
            word, _, rest = line.partition(b" ")
            # GloVe 840B has entries with spaces in them, such as ". . .": those have more fields.
            if word not in wanted or len(fields := rest.split()) > width:
                continue
            try:
                vector = np.array(fields, np.float32).reshape(width)
            except ValueError:
                raise EventcapError(f"{path}, line {number}: expected {width} numbers") from None
            vectors[word.decode()] = vector
    if not vectors:
        raise EventcapError(f"{path}: has none of the training words")
    return vectors
