"""METEOR 1.5. The jar aligns each pair of sentences once; its statistics are pooled here."""

import io
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from eventcap.core.errors import EventcapError
from eventcap.scoring.java import SHORT_JOB, coco_file, java_job, rewrite_lines
from eventcap.scoring.pairs import Ids
from eventcap.scoring.paraphrases import english_paraphrases
from eventcap.scoring.scores import Floats
from eventcap.scoring.synonyms import write_synonyms

# The jar's settings for English; the weights are of exact, stem, synonym and paraphrase matches.
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])

MAX_ALIGNMENT_WORK = 200_000_000  # pairs of equal words, times the words of both sentences
_LONG_JOB_PAIRS = 150_000
_PAIRS_WORTH_A_JVM = 10_000
_MAX_JVMS = 4


def meteor(statistics: Floats) -> Floats:
    """The score of each row of statistics, which may be one pair's or the sum of many."""
    length, reference_length, matched, reference_matched, chunks, matches = statistics.T
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = 1 / ((1 - ALPHA) * length / matched + ALPHA * reference_length / reference_matched)
        return np.nan_to_num(mean * (1 - GAMMA * (chunks / matches) ** BETA))


class Aligner:
    """Keeps the statistics of every pair that it has seen. Pairs are places in `texts`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._normalised: list[str] = []
        self._keys = np.empty(0, dtype=np.int64)
        self._statistics = np.empty((0, 6))
        loader = ThreadPoolExecutor(1)
        self._paraphrases = loader.submit(english_paraphrases)
        loader.shutdown(wait=False)

    @contextmanager
    def aligning(self, hypotheses: Ids, references: Ids) -> Iterator[None]:
        """Align the pairs that are new while the block runs."""
        keys = np.setdiff1d(hypotheses << 32 | references, self._keys)
        if not len(keys):
            yield
            return
        jvms = min(1 + len(keys) // _PAIRS_WORTH_A_JVM, _cores(), _MAX_JVMS)
        # Dealt in turn, so that the JVMs end together: neighbouring pairs cost alike.
        keys = np.concatenate([keys[first::jvms] for first in range(jvms)])
        with ExitStack() as stack:
            results = self._start(keys >> 32, keys & 0xFFFFFFFF, jvms, stack)
            yield
            found = [_additive(np.loadtxt(io.BytesIO(result()), ndmin=2)) for result in results]
        if sum(map(len, found)) != len(keys):
            raise EventcapError("METEOR's output is cut short; is the temporary folder full?")
        keys = np.concatenate([self._keys, keys])
        order = np.argsort(keys, kind="stable")
        self._keys, self._statistics = keys[order], np.vstack([self._statistics, *found])[order]

    def statistics(self, hypotheses: Ids, references: Ids) -> Floats:
        """One row for each pair, all of which have been aligned."""
        return self._statistics[np.searchsorted(self._keys, hypotheses << 32 | references)]

    def _start(
        self, hypotheses: Ids, references: Ids, jvms: int, stack: ExitStack
    ) -> list[Callable[[], bytes]]:
        jar = coco_file("meteor/meteor-1.5.jar")
        # The jar's `-norm` would normalise a sentence again for each of its pairs.
        new = [text.replace("|||", "") for text in self._texts[len(self._normalised) :]]
        normaliser = ["-cp", jar, "edu.cmu.meteor.util.Normalizer", "en", "true"]
        self._normalised += [text.lower() for text in rewrite_lines(normaliser, new)]
        texts = self._normalised
        _refuse_endless(texts, hypotheses, references)

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        table = folder / "paraphrases.gz"
        used = [texts[index] for index in np.union1d(hypotheses, references).tolist()]
        write_synonyms(used, folder)
        self._paraphrases.result().write_for(used, table)

        options = [SHORT_JOB] if len(hypotheses) < _LONG_JOB_PAIRS * jvms else []
        program = [*options, "-jar", jar, "-", "-", "-stdio", "-l", "en", "-a", table, "-d", folder]
        results = []
        for share in np.array_split(np.stack([hypotheses, references]), jvms, axis=1):
            pairs = zip(*share.tolist(), strict=True)
            lines = (f"SCORE ||| {texts[reference]} ||| {texts[own]}" for own, reference in pairs)
            results.append(stack.enter_context(java_job(program, lines)))
        return results


def _additive(counts: Floats) -> Floats:
    """The jar's 23 counts a pair, as the six sums that `meteor` needs."""
    words, function_words = counts[:, 0:2], counts[:, 2:4]
    matched = counts[:, 4:20].reshape(-1, 4, 2, 2)  # stage; content or function word; side
    lengths = DELTA * (words - function_words) + (1 - DELTA) * function_words
    weighted = np.einsum("pskd,s,k->pd", matched, STAGE_WEIGHTS, [DELTA, 1 - DELTA])
    # A pair that matches whole, in one chunk, has no fragmentation.
    whole = (matched.sum(axis=(1, 2)) == words).all(axis=1) & (counts[:, 20] == 1)
    chunks = np.where(whole, 0, counts[:, 20])
    return np.column_stack([lengths, weighted, chunks, counts[:, 21:23].mean(axis=1)])


def _refuse_endless(texts: Sequence[str], hypotheses: Ids, references: Ids) -> None:
    """On two long runs of one word, the jar's search grows with the cube of their length."""
    words = np.array([text.count(" ") + 1 for text in texts])
    both = words[hypotheses] + words[references]
    for pair in np.flatnonzero(words[hypotheses] * words[references] * both > MAX_ALIGNMENT_WORK):
        first, second = texts[hypotheses[pair]], texts[references[pair]]
        counts = Counter(first.split())
        if sum(counts[word] for word in second.split()) * both[pair] > MAX_ALIGNMENT_WORK:
            raise EventcapError(
                f"METEOR cannot align sentences as long and repetitive as '{first:.40}...' "
                f"and '{second:.40}...' ({both[pair]} words together); shorten them"
            )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
