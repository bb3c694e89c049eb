"""The ActivityNet Captions evaluator, doing each thing once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Self

import numpy as np

from eventcap.data.video import Event, Video
from eventcap.scoring.java import require_java
from eventcap.scoring.meteor import Aligner, meteor
from eventcap.scoring.ngrams import ngram_scores
from eventcap.scoring.pairs import Captions, Pairs
from eventcap.scoring.paragraphs import paragraph_tallies
from eventcap.scoring.proposals import localisation
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.references import References, coverage_notes
from eventcap.scoring.scores import Floats, Metrics, Scores, Tally, mean
from eventcap.scoring.scripts import reference_notes, script_notes
from eventcap.scoring.soda import Stories
from eventcap.scoring.tokenizer import Sentences

Predictions = Mapping[str, Sequence[Event]]

# What an unmatched prediction is scored against. The 2021 script draws 10 to 20 letters afresh
# each time; one such word, which matches nothing, gives the same scores.
DUMMY_REFERENCES = {2018: "abc123!@#", 2021: "qzjxkvwqpzgfbxq"}
TEXT_METRICS = ("bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider")
TRUE_SEGMENT_TIOU = 0.5
_BLOCK_PAIRS = 10_000


class Scorer:
    """Scores any number of submissions, tokenising a sentence and aligning a pair only once.

    Java runs only during a call, and only if the call brings something new.
    """

    def __init__(self) -> None:
        require_java()
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the caches."""
        self._forget()

    def captions(
        self,
        predictions: Predictions,
        references: Sequence[Sequence[Video]],
        protocol: Protocol = Protocol(),
        *,
        soda: bool = True,
        paragraphs: bool = True,
    ) -> Scores:
        """Score against all reference files together. `paragraphs` adds sacrebleu's metrics."""
        truth = References(references)
        matched = truth.match(predictions)
        present = {video: matched[video] for video in truth.videos if video in matched}
        tallies = self._tallies(present, truth, protocol, soda, paragraphs)
        coverage = truth.coverage(matched)
        notes = coverage_notes(coverage) + _text_notes(present, truth)
        if soda and coverage["videos_missing"]:
            notes[0] += " SODA_c skips the missing ones."
        return Scores(truth.videos, tallies, _sign(truth, protocol), coverage, notes)

    def true_segments(
        self,
        predictions: Sequence[Predictions],
        references: Sequence[Sequence[Video]],
        protocol: Protocol = Protocol(),
        *,
        soda: bool = True,
        paragraphs: bool = True,
    ) -> Scores:
        """Captions of each file's own segments, scored on that file at tIoU 0.5, then averaged.

        Coverage is summed over the files.
        """
        protocol = protocol.model_copy(update={"tious": [TRUE_SEGMENT_TIOU]})
        truth = References(references)
        files = [
            self.captions(own, [videos], protocol, soda=soda, paragraphs=paragraphs)
            for own, videos in zip(predictions, references, strict=True)
        ]
        coverage: Counter[str] = Counter()
        for scores in files:
            coverage.update(scores.coverage)
        tallies = [tally for scores in files for tally in scores.tallies]
        notes = list(dict.fromkeys(note for scores in files for note in scores.notes))
        signature = f"segments:true|{_sign(truth, protocol)}"
        return Scores(truth.videos, tallies, signature, dict(coverage), notes)

    def _forget(self) -> None:
        self._sentences = Sentences()
        self._aligner = Aligner(self._sentences.texts)

    def _tallies(
        self,
        present: Predictions,
        truth: References,
        protocol: Protocol,
        soda: bool,
        paragraphs: bool,
    ) -> list[Tally]:
        dummy = DUMMY_REFERENCES[protocol.variant]
        capped = {video: events[: protocol.max_proposals] for video, events in present.items()}
        true = {video: [e for v in truth.of(video) for e in v.events] for video in present}
        # SODA's own evaluator has no cap.
        events = chain(*(present if soda else capped).values(), *true.values())
        self._sentences.add([dummy, *(event.sentence for event in events)])
        ids = self._sentences.ids

        predicted = {video: Captions.of(capped.get(video, ()), ids) for video in truth.videos}
        sides = [(own, Captions.of(true.get(video, ()), ids)) for video, own in predicted.items()]
        pairs = Pairs.match(sides, protocol.tious, ids[dummy])
        stories = _stories(present, truth, ids) if soda else []
        hypotheses = np.concatenate([pairs.hypotheses, *(story.hypotheses for story in stories)])
        references = np.concatenate([pairs.references, *(story.references for story in stories)])

        text = np.zeros((len(truth.videos), len(protocol.tious), len(TEXT_METRICS)))
        column = TEXT_METRICS.index("meteor")
        with self._aligner.aligning(hypotheses, references):
            for block in pairs.blocks(_BLOCK_PAIRS):
                scores = ngram_scores(block, self._sentences.texts)
                text[np.unique(block.videos)] = np.insert(scores, column, 0, axis=2)
            spans = localisation({v: own.spans for v, own in predicted.items()}, truth, protocol)
            whole = paragraph_tallies(capped, truth) if paragraphs else []

        aligned = self._aligner.statistics
        for block in pairs.blocks(_BLOCK_PAIRS):
            pooled = block.pool(aligned(block.hypotheses, block.references)[:, None])
            text[np.unique(block.videos), :, column] = meteor(pooled).T
        told = [
            story.tally(meteor(aligned(story.hypotheses, story.references))) for story in stories
        ]
        return [Tally(truth.videos, text, _text_metrics, protocol.tious), spans, *told, *whole]


def _stories(present: Predictions, truth: References, ids: Mapping[str, int]) -> list[Stories]:
    predicted = {video: Captions.of(events, ids) for video, events in present.items()}
    files = [
        {v: (own, Captions.of(file[v].events, ids)) for v, own in predicted.items() if v in file}
        for file in truth.files
    ]
    return [Stories(videos) for videos in files if videos]


def _text_metrics(weights: Floats, statistics: Floats) -> Metrics:
    return dict(zip(TEXT_METRICS, 100 * mean(weights, statistics.mean(axis=1)).T, strict=True))


def _sign(truth: References, protocol: Protocol) -> str:
    settings = {"protocol": protocol.variant, "tiou": protocol.tious, "max": protocol.max_proposals}
    return truth.signature(settings, ["pycocoevalcap", "sacrebleu"])


def _text_notes(present: Predictions, truth: References) -> list[str]:
    told = (event.sentence for events in present.values() for event in events)
    return reference_notes(f.values() for f in truth.files) or script_notes("predictions", told)
