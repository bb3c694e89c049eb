"""BLEU, ROUGE-L and CIDEr-D as pycocoevalcap computes them, for many videos at once.

Each video at each threshold is a corpus of its own, whose items have one reference each.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from eventcap.scoring.pairs import Ids, Pairs
from eventcap.scoring.scores import Floats

ORDERS = 4
ROUGE_BETA = 1.2
CIDER_SIGMA = 6.0


def ngram_scores(pairs: Pairs, texts: Sequence[str]) -> Floats:
    """(videos with pairs, thresholds, 6): BLEU 1 to 4, ROUGE-L and CIDEr-D."""
    ngrams = _Ngrams(pairs, texts)
    sides = zip(pairs.hypotheses.tolist(), pairs.references.tolist(), strict=True)
    rouge = np.array(
        [rouge_l(texts[hypothesis], texts[reference]) for hypothesis, reference in sides]
    )
    items = pairs.pool(np.ones((1, 1, 1)))
    return np.concatenate(
        [
            _bleu(pairs.pool(ngrams.bleu_statistics()[:, None])),
            pairs.pool(rouge[:, None, None]) / items,
            pairs.pool(ngrams.cider(pairs.counts, items[..., 0])[..., None]) / items,
        ],
        axis=2,
    )


def rouge_l(hypothesis: str, reference: str) -> float:
    # Split on spaces alone, as pycocoevalcap does: an empty sentence is one empty word.
    words = hypothesis.split(" ")
    places, length = _places(reference)
    # The longest common subsequence by bit vectors (Hyyrö, 2004): one zero for each of its words.
    row = everything = (1 << length) - 1
    for word in words:
        if word in places:
            matched = row & places[word]
            row = (row + matched | row - matched) & everything
    common = length - row.bit_count()
    return (1 + ROUGE_BETA**2) * common / (len(words) + ROUGE_BETA**2 * length)


@lru_cache(maxsize=1024)
def _places(sentence: str) -> tuple[dict[str, int], int]:
    words = sentence.split(" ")
    places = dict.fromkeys(words, 0)
    for place, word in enumerate(words):
        places[word] |= 1 << place
    return places, len(words)


def _bleu(statistics: Floats) -> Floats:
    tiny, small = 1e-15, 1e-9  # pycocoevalcap's smoothing, which shows in very short corpora
    correct, guessed, reference_length = np.split(statistics, [ORDERS, 2 * ORDERS], axis=-1)
    precisions = np.cumprod((correct + tiny) / (guessed + small), axis=-1)
    ratio = (guessed[..., :1] + tiny) / (reference_length + small)
    return precisions ** (1 / np.arange(1, ORDERS + 1)) * np.exp(np.minimum(0, 1 - 1 / ratio))


class _Ngrams:
    """Counts with a row for each sentence and a column for each n-gram, both video by video."""

    def __init__(self, pairs: Pairs, texts: Sequence[str]) -> None:
        videos = np.unique(pairs.videos, return_inverse=True)[1]
        sides = videos << 32 | np.stack([pairs.hypotheses, pairs.references])
        rows, which = np.unique(sides, return_inverse=True)
        self.hypotheses, self.references = which.reshape(2, -1)
        sentences = [texts[index].split() for index in (rows & 0xFFFFFFFF).tolist()]
        self.lengths = np.array([len(words) for words in sentences])
        self.counts, self.column_videos, orders = _count(sentences, self.lengths, rows >> 32)
        self.column_orders = np.eye(ORDERS)[orders]
        self.clipped = self.counts[self.hypotheses].minimum(self.counts[self.references])

    def bleu_statistics(self) -> Floats:
        guessed = np.maximum(0, self.lengths[self.hypotheses, None] - np.arange(ORDERS))
        correct = self.clipped @ self.column_orders
        return np.column_stack([correct, guessed, self.lengths[self.references]])

    def cider(self, repeats: Floats, items: Floats) -> Floats:
        """(pairs, thresholds) scores, from how often each pair counts and each corpus's size."""
        shared, squares = self.clipped * self.counts[self.references], self.counts**2
        frequencies = (self.counts[self.references] > 0).T @ repeats
        idf = np.log(items[self.column_videos] / np.maximum(1, frequencies))
        similarities = []
        for column in idf.T:
            weights = column[:, None] ** 2 * self.column_orders
            norms = np.sqrt(squares @ weights)
            scale = norms[self.hypotheses] * norms[self.references]
            similarities.append((shared @ weights / np.where(scale, scale, 1)).mean(axis=1))
        bigrams = np.maximum(0, self.lengths - 1)  # pycocoevalcap's length of a sentence
        gaps = bigrams[self.hypotheses] - bigrams[self.references]
        return 10 * (np.exp(-(gaps**2) / (2 * CIDER_SIGMA**2)) * similarities).T


def number_ngrams(
    symbols: Ids, lengths: Ids, groups: Ids, orders: int
) -> Iterator[tuple[Ids, Ids, int]]:
    """For each order: the text of every n-gram, its number, and how many numbers there are.

    `symbols` holds the texts end to end. Equal n-grams share a number within a group of texts.
    """
    owners = np.repeat(np.arange(len(lengths)), lengths)
    ends = np.cumsum(lengths)[owners]
    # An n-gram is the (n-1)-gram at its start and one more symbol; the group is the 0-gram.
    starts, numbers = np.arange(len(symbols)), groups[owners]
    for order in range(orders):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        keys = numbers[fits] << 32 | symbols[starts + order]
        distinct, numbers = np.unique(keys, return_inverse=True)
        yield owners[starts], numbers, len(distinct)


def word_ids(texts: Sequence[Sequence[str]]) -> Ids:
    vocabulary: dict[str, int] = {}
    ids = [vocabulary.setdefault(word, len(vocabulary)) for words in texts for word in words]
    return np.array(ids, dtype=np.int64)


def _count(sentences: list[list[str]], lengths: Ids, videos: Ids) -> tuple[csr_array, Ids, Ids]:
    """The count matrix, and each column's video and order."""
    rows, columns, orders = [], [], np.empty(0, dtype=np.int64)
    ngrams = number_ngrams(word_ids(sentences), lengths, videos, ORDERS)
    for order, (owners, numbers, count) in enumerate(ngrams):
        rows.append(owners)
        columns.append(numbers + len(orders))
        orders = np.append(orders, np.full(count, order))
    row, column = np.concatenate(rows), np.concatenate(columns)
    column_videos = np.empty_like(orders)
    column_videos[column] = videos[row]
    counts = csr_array((np.ones(len(row)), (row, column)), shape=(len(sentences), len(orders)))
    return counts, column_videos, orders
