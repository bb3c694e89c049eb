"""Teacher-forced training, for any captioner."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eventcap.captioning.captioner import ROWS_A_BATCH, Captioner, Segment
from eventcap.data.store import Footage
from eventcap.data.text import END, PAD, START
from eventcap.data.video import Event
from eventcap.modeling.batching import Indices, sorted_batches
from eventcap.modeling.layers import Padded
from eventcap.modeling.paging import paged, release
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History
from eventcap.training.trainer import Examples, Losses, to_device, train

Captioned = Iterable[tuple[Footage, Iterable[Event]]]


class Batch(NamedTuple):
    sources: list[Padded]
    tokens: Tensor  # B,L
    places: Tensor  # where in the flattened B*L a word is to be predicted
    targets: Tensor


class Sentences:
    """Segments with their sentences, as a captioner's token ids."""

    def __init__(self, model: Captioner, captioned: Captioned) -> None:
        self.model, self.segments, self.tokens = model, [], []
        videos = list(captioned)
        for footage, (_, events) in zip(paged(video for video, _ in videos), videos, strict=True):
            view = model.inputs.view(footage)
            for event in events:
                self.segments.append(Segment(view, (event.start, event.end)))
                self.tokens.append(np.array([START, *model.vocabulary.encode(event.sentence), END]))
        pairs = zip(self.segments, self.tokens, strict=True)
        self.lengths = np.array([(segment.length, len(tokens)) for segment, tokens in pairs])

    def collate(self, indices: Indices, rng: np.random.Generator | None = None) -> Batch:
        tokens = Padded.of([self.tokens[index] for index in indices]).values
        targets = tokens[:, 1:].flatten()
        places = (targets != PAD).nonzero()[:, 0]
        sources = self.model.sources([self.segments[index] for index in indices])
        release(self.segments[indices[0]].view.footage)
        read = tokens[:, :-1].masked_fill(tokens[:, 1:] == PAD, PAD)  # nothing follows an end
        return Batch(sources, read, places, targets[places])

    def log_likelihood(self) -> float:
        """The mean over tokens."""
        total = 0.0
        for indices in sorted_batches(self.lengths.sum(axis=1), ROWS_A_BATCH):
            batch = to_device(self.collate(indices), self.model.device)
            total -= caption_loss(self.model, 0, batch)["loss"].item() * len(batch.targets)
        return total / (self.lengths[:, 1] - 1).sum()


def smoothed_divergence(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Mean KL divergence from a target that gives the true word 1 - smoothing, padding nothing,
    and the other words the rest in equal shares. The target is never built."""
    steps = logits.log_softmax(-1, dtype=torch.float32)
    true = steps.gather(1, targets[:, None]).mean()
    if not smoothing:
        return -true
    share = smoothing / (logits.shape[1] - 2)
    shares = steps.new_full((logits.shape[1],), share)
    shares[PAD] = 0
    entropy = -(1 - smoothing) * math.log(1 - smoothing) - smoothing * math.log(share)
    return -(1 - smoothing - share) * true - (steps.mean(0) * shares).sum() - entropy


def caption_loss(model: Captioner, smoothing: float, batch: Batch) -> Losses:
    states = model.states(batch.sources, batch.tokens).flatten(0, 1).index_select(0, batch.places)
    return {"loss": smoothed_divergence(model.generator(states), batch.targets, smoothing)}


def train_captioner(
    model: Captioner,
    captioned: Captioned,
    smoothing: float,
    config: TrainConfig,
    job: Job,
    heldout_score: Callable[[], float] | None,
) -> History:
    sentences = Sentences(model, captioned)
    # A row costs several times what a token does, so tokens only break ties.
    rows, tokens = sentences.lengths.reshape(-1, 2).T
    examples = Examples(rows * tokens.max(initial=0) + tokens, sentences.collate)
    loss = partial(caption_loss, model, smoothing)
    return train(model, loss, examples, config, job, heldout_score)
