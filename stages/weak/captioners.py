"""The `lstm` block, which the stages on paragraphs and on pairs share."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from pydantic import PositiveInt

from eventcap.captioning.learning import Sentences, caption_loss
from eventcap.captioning.lstm import AttentionLstm, LstmConfig, LstmSpec
from eventcap.captioning.search import SearchConfig
from eventcap.core.config import Config
from eventcap.data.store import FeatureStore, Footage
from eventcap.data.text import START, Vocabulary
from eventcap.data.video import Event
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.training.config import Job, TrainConfig
from eventcap.training.trainer import Examples, train
from stages.common import paths
from stages.common.splits import load_split


class LstmSettings(Config):
    input: Expression
    model: LstmConfig
    search: SearchConfig
    min_count: PositiveInt  # rarer words are unknown

    def build(self, store: FeatureStore) -> AttentionLstm:
        videos = load_split(paths.PARAGRAPHS, "train", store)
        sentences = [sentence for video in videos for sentence in video.paragraph]
        words = Vocabulary.fit(sentences, self.min_count).words
        inputs = Inputs.fit([self.input], store, [store.footage(video) for video in videos])
        model = AttentionLstm(LstmSpec(words=words, search=self.search, model=self.model), inputs)
        model.start_from_frequencies(sentences)
        return model


class Paragraphs(Sentences):
    """Whole videos with their sentences in a row. Each sentence keeps its end token, so a search
    stops after one, whether or not the language has full stops."""

    def __init__(self, model: AttentionLstm, told: Sequence[tuple[Footage, Sequence[str]]]) -> None:
        super().__init__(model, [(v, [Event(0, v.duration, s) for s in p]) for v, p in told])
        firsts = np.cumsum([0, *(len(paragraph) for _, paragraph in told)])
        self.tokens = [
            np.concatenate([[START], *(tokens[1:] for tokens in self.tokens[first:end])])
            for first, end in pairwise(firsts)
        ]
        self.segments = [self.segments[first] for first in firsts[:-1]]


def fit(training: Sentences, heldout: Sentences, config: TrainConfig, job: Job) -> None:
    """Minimise cross-entropy, and keep the epoch that finds the held-out text likeliest."""
    # A step costs more than a padded row does, so batches are made even in tokens alone.
    examples = Examples([len(tokens) for tokens in training.tokens], training.collate)
    score = heldout.log_likelihood if heldout.tokens else None
    train(training.model, partial(caption_loss, training.model, 0), examples, config, job, score)
