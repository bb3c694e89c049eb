"""Pretrained word vectors from a GloVe text file: a word and its numbers on each line."""

import codecs
import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np

from eventcap.core.errors import EventcapError
from eventcap.data.store import Rows

MAX_LINE_BYTES = 2**20


def read_word_vectors(path: Path, words: Collection[str]) -> dict[str, Rows]:
    """The vectors of those `words` that the file has. Other lines are not parsed."""
    wanted, vectors = {word.encode() for word in words}, {}
    width = 0
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise EventcapError(f"{path}, line {number}: over the limit of 1 MB a line")
            if not width:
                line = line.removeprefix(codecs.BOM_UTF8)
                if number == 1 and re.fullmatch(rb"\d+ \d+\s*", line):  # fastText's and word2vec's
                    continue
                if (width := len(line.split()) - 1) < 2:
                    raise EventcapError(f"{path}, line {number}: expected a word and its vector")
            word, _, rest = line.partition(b" ")
            # GloVe 840B has entries with spaces in them, such as ". . .": those have more fields.
            if word not in wanted or len(fields := rest.split()) > width:
                continue
            try:
                with np.errstate(over="ignore"):
                    vector = np.asarray_chkfinite(np.array(fields, np.float32)).reshape(width)
            except ValueError:
                raise EventcapError(f"{path}, line {number}: expected {width} numbers") from None
            vectors[word.decode()] = vector
    if not vectors:
        raise EventcapError(f"{path}: has none of the training words")
    return vectors
