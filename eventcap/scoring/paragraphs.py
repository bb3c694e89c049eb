"""sacrebleu's BLEU and chrF on each video's paragraph. They read any script, as written."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from eventcap.data.video import Event
from eventcap.scoring.references import References
from eventcap.scoring.scores import Floats, Metrics, Tally


def paragraph(events: Sequence[Event]) -> str:
    ordered = sorted(events, key=lambda event: event.start)
    return " ".join(word for event in ordered for word in event.sentence.split())


def paragraph_tallies(predictions: Mapping[str, Sequence[Event]], truth: References) -> list[Tally]:
    """Each reference file gives one reference; a missing video is an empty paragraph."""
    texts = [
        (paragraph(predictions.get(video, ())), [[paragraph(v.events)] for v in truth.of(video)])
        for video in truth.videos
    ]
    tallies = []
    # `force` only silences a warning about text that looks tokenised.
    for name, metric in {"sacrebleu": BLEU(force=True), "chrf": CHRF()}.items():
        # The two steps that sacrebleu's own bootstrap uses. A video at a time, to bound memory.
        rows = [metric._extract_corpus_statistics([own], others)[0] for own, others in texts]
        tallies.append(
            Tally(truth.videos, np.array(rows, float), partial(_aggregate, name, metric))
        )
    return tallies


def _aggregate(name: str, metric: Metric, weights: Floats, statistics: Floats) -> Metrics:
    totals = (weights @ statistics).astype(int).tolist()
    scores = np.array([metric._compute_score_from_stats(row).score for row in totals])
    return {name: np.where(weights.any(axis=1), scores, np.nan)}
