"""Teacher-forced training, for any captioner."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eventcap.captioning.captioner import ROWS_A_BATCH, Captioner, Segment
from eventcap.data.store import Footage
from eventcap.data.text import END, PAD, START
from eventcap.data.video import Event
from eventcap.modeling.batching import Indices, sorted_batches
from eventcap.modeling.layers import Padded
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History
from eventcap.training.trainer import COUNT, Examples, Losses, to_device, train

Captioned = Sequence[tuple[Footage, Sequence[Event]]]


class Batch(NamedTuple):
    sources: list[Padded]
    tokens: Tensor  # B,L
    places: Tensor  # where in the flattened B*L a word is to be predicted
    targets: Tensor

    @classmethod
    def of(cls, sources: list[Padded], tokens: Tensor, following: Tensor) -> "Batch":
        """`following` (B,L) is the token after each of `tokens`, or padding."""
        places = (following.flatten() != PAD).nonzero()[:, 0]
        return cls(sources, tokens, places, following.flatten()[places])


class Sentences:
    """Segments with their sentences, as a captioner's token ids."""

    def __init__(self, model: Captioner, captioned: Captioned) -> None:
        self.model, self.segments, self.tokens = model, [], []
        for footage, events in captioned:
            view = model.inputs.view(footage)
            for event in events:
                self.segments.append(Segment(view, (event.start, event.end)))
                self.tokens.append(np.array([START, *model.vocabulary.encode(event.sentence), END]))

    @cached_property
    def lengths(self) -> NDArray[np.int_]:
        """Each sentence's rows and tokens."""
        pairs = zip(self.segments, self.tokens, strict=True)
        return np.array([(segment.length, len(tokens)) for segment, tokens in pairs]).reshape(-1, 2)

    def collate(self, indices: Indices, rng: np.random.Generator | None = None) -> Batch:
        sources = self.model.sources([self.segments[index] for index in indices])
        tokens = Padded.of([self.tokens[index] for index in indices]).values
        read = tokens[:, :-1].masked_fill(tokens[:, 1:] == PAD, PAD)  # nothing follows an end
        return Batch.of(sources, read, tokens[:, 1:])

    def log_likelihood(self) -> float:
        batches = sorted_batches(self.lengths.sum(axis=1), ROWS_A_BATCH)
        return log_likelihood(self.model, map(self.collate, batches))


def smoothed_divergence(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Mean KL divergence from a target that gives the true word 1 - smoothing, padding nothing,
    and the other words the rest in equal shares. The target is never built."""
    return _Divergence.apply(logits, targets[:, None], smoothing)


class _Divergence(torch.autograd.Function):
    """Its gradient is the probabilities less the target; autograd takes five passes to find it."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        steps = logits.log_softmax(-1, dtype=torch.float32)
        ctx.save_for_backward(steps, targets)
        ctx.share = share = smoothing / (logits.shape[1] - 2)
        ctx.extra = 1 - smoothing - share  # what the true word has beyond a share
        loss = -ctx.extra * steps.gather(1, targets).mean()
        if not smoothing:
            return loss
        entropy = -(1 - smoothing) * math.log(1 - smoothing) - smoothing * math.log(share)
        return loss - share * (steps.sum(1) - steps[:, PAD]).mean() - entropy

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor, None, None]:
        steps, targets = ctx.saved_tensors
        gaps = steps.exp().sub_(ctx.share)
        gaps[:, PAD].add_(ctx.share)
        gaps.scatter_(1, targets, gaps.gather(1, targets) - ctx.extra)
        return gaps.mul_(slope / len(targets)), None, None


def caption_loss(model: Captioner, smoothing: float, batch: Batch) -> Losses:
    states = model.states(batch.sources, batch.tokens).flatten(0, 1).index_select(0, batch.places)
    loss = smoothed_divergence(model.generator(states), batch.targets, smoothing)
    return {"loss": loss, COUNT: loss.new_full((), len(batch.targets))}


def log_likelihood(model: Captioner, batches: Iterable[Batch]) -> float:
    """The mean over tokens."""
    total, count = 0.0, 0
    for batch in batches:
        loss = caption_loss(model, 0, to_device(batch, model.device))["loss"].item()
        total, count = total - loss * len(batch.targets), count + len(batch.targets)
    return total / count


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
    rows, tokens = sentences.lengths.T
    examples = Examples(rows * tokens.max(initial=0) + tokens, sentences.collate)
    loss = partial(caption_loss, model, smoothing)
    return train(model, loss, examples, config, job, heldout_score)
