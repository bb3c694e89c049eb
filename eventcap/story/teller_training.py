"""Fit a teller's forecast in closed form, and train its decoder."""

from collections import Counter
from functools import partial

import numpy as np
import torch
from pydantic import Field, PositiveInt

from eventcap.captioning.captioner import ROWS_A_BATCH
from eventcap.captioning.learning import Batch, Captioned, caption_loss, log_likelihood
from eventcap.captioning.search import SearchConfig
from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.data.text import END, START, UNKNOWN, Vocabulary
from eventcap.modeling.batching import Indices, sorted_batches
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.modeling.layers import Padded
from eventcap.segments import as_spans
from eventcap.story.consensus import ConsensusConfig
from eventcap.story.forecast import MAX_EXAMPLES, ForecastConfig, describe
from eventcap.story.phrases import frequent_phrases
from eventcap.story.teller import Teller, TellerShape, TellerSpec
from eventcap.training.config import Job, TrainConfig
from eventcap.training.trainer import Examples, train

FULL_STOPS = ".。"
LENGTH_TOLERANCE = 6.0  # words; that of CIDEr-D


class TellerConfig(Config):
    inputs: list[Expression] = Field(min_length=1)
    model: TellerShape
    min_count: PositiveInt  # of a word in the vocabulary
    phrases: PositiveInt
    search: SearchConfig
    consensus: ConsensusConfig | None
    forecast: ForecastConfig
    train: TrainConfig


def unstopped(sentence: str) -> str:
    """The search would never spend a step on a full stop, so the teller adds it afterwards."""
    return sentence.rstrip(FULL_STOPS + " ") or sentence


class Told:
    """Sentences, each with the description of its span. Several may share a span."""

    def __init__(self, model: Teller, captioned: Captioned) -> None:
        self.model, spans, owners, described = model, _spans(captioned), [], []
        for video in {video.id: video for video, _ in captioned}.values():
            timeline = model.projection.timeline(model.inputs.view(video))
            described.append(describe(timeline, as_spans(list(spans[video.id]))))
            owners += [(video.id, span) for span in spans[video.id]]
        self.described = torch.from_numpy(np.concatenate(described))
        rows = {owner: row for row, owner in enumerate(owners)}
        events = [(video.id, event) for video, own in captioned for event in own]
        self.rows = torch.tensor([rows[video, (e.start, e.end)] for video, e in events])
        self.sentences = [model.vocabulary.encode(unstopped(e.sentence)) for _, e in events]
        # Words past the longest sentence that the search can write are not worth their cost.
        longest = model.spec.search.max_tokens + 2
        self.tokens = [np.array([START, *ids, END][:longest]) for ids in self.sentences]
        self.lengths = np.array([len(tokens) for tokens in self.tokens])

    def collate(self, indices: Indices, rng: object = None) -> Batch:
        described = self.described[self.rows[indices], None]
        source = Padded(described, torch.ones(len(indices), 1, dtype=torch.bool))
        tokens = Padded.of([self.tokens[index] for index in indices]).values
        return Batch.of([source], tokens[:, :-1], tokens[:, 1:])

    def log_likelihood(self) -> float:
        batches = sorted_batches(self.lengths, ROWS_A_BATCH)
        return log_likelihood(self.model, map(self.collate, batches))

    def fit_forecast(self) -> None:
        lengths = torch.tensor([len(sentence) for sentence in self.sentences]).float()
        pairs = self.model.phrases.fit(self.sentences)
        # A phrase is a larger share of a short reference, and scores more there.
        weights = (lengths.median() / lengths[pairs[0]]).sqrt()
        size = len(lengths), len(self.model.phrases)
        held = torch.sparse_coo_tensor(pairs, weights, size, check_invariants=True)
        gaps = torch.arange(1, self.model.spec.search.max_tokens + 1) - lengths[:, None]
        nearness = torch.exp(-((gaps / LENGTH_TOLERANCE) ** 2) / 2)
        each = torch.cat([held, nearness.to_sparse()], dim=1).coalesce()
        sentences, columns = each.indices()
        rows = self.rows[sentences]
        means = torch.sparse_coo_tensor(
            torch.stack([rows, columns]),
            each.values() / self.rows.bincount()[rows],
            (len(self.described), each.shape[1]),
            check_invariants=True,
        )
        self.model.forecast.fit(self.described, means.coalesce())


def _spans(captioned: Captioned) -> dict[str, dict[tuple[float, float], None]]:
    """Each video's distinct spans, in order."""
    spans: dict[str, dict[tuple[float, float], None]] = {}
    for video, events in captioned:
        spans.setdefault(video.id, {}).update({(e.start, e.end): None for e in events})
    return spans


def new_teller(config: TellerConfig, inputs: Inputs, captioned: Captioned) -> Teller:
    """Untrained, but with its vocabulary, phrases and projection."""
    written = [event.sentence for _, events in captioned for event in events]
    vocabulary = Vocabulary.fit(map(unstopped, written), config.min_count)
    if not vocabulary.words:
        raise EventcapError(
            f"no word occurs {config.min_count} times; lower the teller's min_count"
        )
    sentences = [vocabulary.encode(unstopped(sentence)) for sentence in written]
    marks = {i for i, token in enumerate(vocabulary.tokens) if not any(map(str.isalnum, token))}
    stops = Counter(s[-1] if s[-1] in FULL_STOPS else "" for s in written)
    spec = TellerSpec(
        words=vocabulary.words,
        search=config.search,
        model=config.model,
        consensus=config.consensus,
        forecast=config.forecast,
        examples=min(MAX_EXAMPLES, sum(map(len, _spans(captioned).values()))),
        phrases=frequent_phrases(sentences, marks | {UNKNOWN}, config.phrases),
        full_stop=stops.most_common(1)[0][0],
    )
    model = Teller(spec, inputs)
    model.projection.fit([video for video, _ in captioned], within_videos=False)
    return model


def train_teller(
    config: TellerConfig, inputs: Inputs, captioned: Captioned, heldout: Captioned, job: Job
) -> Teller:
    model = new_teller(config, inputs, captioned)
    told = Told(model, captioned)
    told.fit_forecast()
    score = Told(model, heldout).log_likelihood if heldout else None
    examples = Examples(told.lengths, told.collate)
    train(model, partial(caption_loss, model, 0), examples, config.train, job, score)
    return model
