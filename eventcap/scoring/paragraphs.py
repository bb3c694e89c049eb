"""sacrebleu's BLEU and chrF on each video's paragraph. They read any script.

sacrebleu tokenises and scores. The n-grams are counted here, in bulk: its own counting of a
hundred sentences a video costs more than all the other metrics but METEOR.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from eventcap.data.video import Event
from eventcap.scoring.ngrams import number_ngrams, word_ids
from eventcap.scoring.pairs import Ids
from eventcap.scoring.references import References
from eventcap.scoring.scores import Floats, Metrics, Tally

Words = list[str]


def paragraph_tallies(predictions: Mapping[str, Sequence[Event]], truth: References) -> list[Tally]:
    """Each reference file gives one reference; a missing video is an empty paragraph."""
    bleu, chrf, words, characters = BLEU(), CHRF(), [], []
    for video in truth.videos:
        sides = [predictions.get(video, ()), *(v.events for v in truth.of(video))]
        texts = [_paragraph(events) for events in sides]
        words.append(_bleu_statistics(bleu, texts))
        characters.append(_chrf_statistics(chrf, texts))
    return [
        Tally(truth.videos, np.array(rows, float), partial(_aggregate, name, metric))
        for name, metric, rows in (("sacrebleu", bleu, words), ("chrf", chrf, characters))
    ]


def _paragraph(events: Sequence[Event]) -> Words:
    ordered = sorted(events, key=lambda event: event.start)
    # Models write composed accents, whichever form the references were saved in.
    return unicodedata.normalize("NFC", " ".join(event.sentence for event in ordered)).split()


def _bleu_statistics(bleu: BLEU, texts: Sequence[Words]) -> list[int]:
    """sacrebleu's row for the first text against the others."""
    # No rule of the tokenizer reaches across a space, and it remembers the words that it has seen.
    tokens = [" ".join(map(bleu.tokenizer, words)).split() for words in texts]
    own, *others = lengths = [len(text) for text in tokens]
    counts = _counts(word_ids(tokens), lengths, bleu.max_ngram_order)
    correct = [np.minimum(order[0], order[1:].max(axis=0)).sum() for order in counts]
    guessed = [max(0, own - order) for order in range(bleu.max_ngram_order)]
    return [own, bleu._get_closest_ref_len(own, others), *correct, *guessed]


def _chrf_statistics(chrf: CHRF, texts: Sequence[Words]) -> list[int]:
    """sacrebleu's row for the first text against the best of the others."""
    joined = ["".join(words) for words in texts]
    symbols = np.frombuffer("".join(joined).encode("utf-32-le", "surrogatepass"), "<i4")
    columns = []
    for order in _counts(symbols.astype(np.int64), list(map(len, joined)), chrf.char_order):
        totals, shared = order.sum(axis=1), np.minimum(order[0], order[1:]).sum(axis=1)
        # Nothing counts as guessed at an order that the reference is too short for.
        columns += [totals[0] * (totals[1:] > 0), totals[1:], shared]
    return max(np.transpose(columns).tolist(), key=chrf._compute_f_score)


def _counts(symbols: Ids, lengths: list[int], orders: int) -> Iterator[Ids]:
    """For each order, how often each text has each n-gram."""
    texts = len(lengths)
    one_group = np.zeros(texts, dtype=np.int64)
    for owners, numbers, count in number_ngrams(symbols, np.array(lengths), one_group, orders):
        yield np.bincount(owners * count + numbers, minlength=texts * count).reshape(texts, count)


def _aggregate(name: str, metric: Metric, weights: Floats, statistics: Floats) -> Metrics:
    totals = (weights @ statistics).astype(int).tolist()
    scores = np.array([metric._compute_score_from_stats(row).score for row in totals])
    return {name: np.where(weights.any(axis=1), scores, np.nan)}
