"""BMN's labels and its loss on them.

Shapes: B videos, T steps, C valid cells.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eventcap.modeling.batching import Indices
from eventcap.proposals.bmn import Bmn, Heads, split_heads
from eventcap.proposals.boundary_map import cell_steps
from eventcap.proposals.proposer import Labelled
from eventcap.segments import Spans
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History
from eventcap.training.trainer import Examples, Losses, to_device, train

REGRESSION_WEIGHT = 10


def span_labels(shares: Spans, length: int) -> Tensor:
    """The joined labels of one video's events, given as shares of it."""
    steps = shares * length
    # A step looks at two steps around its centre, and a boundary is three steps wide.
    distances = np.abs(steps.T[..., None] - (np.arange(length) + 0.5)).min(axis=1)
    boundaries = ((2.5 - distances) / 2).clip(0, 1)
    (first, last), starts, ends = cell_steps(length).T.astype(float), steps[:, :1], steps[:, 1:]
    shared = np.minimum(last, ends) - np.maximum(first, starts)
    overlaps = (shared / (np.maximum(last, ends) - np.minimum(first, starts))).max(0, initial=0)
    return torch.from_numpy(np.concatenate([*boundaries, overlaps, overlaps], dtype=np.float32))


def batch_labels(labelled: Sequence[Labelled], length: int) -> Tensor:
    return torch.stack([span_labels(spans / video.duration, length) for video, spans in labelled])


def balanced_bce(logits: Tensor, positive: Tensor) -> Tensor:
    ratio = (positive.numel() / positive.sum().clamp(min=1)).clamp(1.05, 21)
    weights = torch.where(positive, ratio / 2, ratio / (2 * (ratio - 1)))
    return functional.binary_cross_entropy_with_logits(logits, positive.float(), weights)


def regression_loss(predicted: Tensor, overlaps: Tensor, sample: bool) -> Tensor:
    """Half the squared error of the cells that overlap an event well, and of as many that do so
    fairly and poorly. Those are drawn at random or, without `sample`, all weighted down."""
    good, fair = overlaps > 0.7, (overlaps > 0.3) & (overlaps <= 0.7)
    weights, count = good.float(), good.sum()
    for group in (fair, (overlaps > 0) & (overlaps <= 0.3)):
        weights += group * (count / group.sum().clamp(min=1)).clamp(max=1)
    if sample:
        weights = (torch.rand_like(weights) < weights).float()
    return (weights * (predicted - overlaps) ** 2).sum() / (2 * weights.sum().clamp(min=1))


def hard_loss(logits: Heads, labels: Heads, sample: bool) -> Tensor:
    return (
        balanced_bce(logits.start, labels.start > 0.5)
        + balanced_bce(logits.end, labels.end > 0.5)
        + balanced_bce(logits.cls, labels.cls > 0.9)
        + REGRESSION_WEIGHT * regression_loss(logits.reg.sigmoid(), labels.reg, sample)
    )


def supervised_batch(model: Bmn, labelled: Sequence[Labelled]) -> tuple[Tensor, Tensor]:
    return model.resampled([video for video, _ in labelled]), batch_labels(labelled, model.length)


def supervised_loss(model: Bmn, batch: tuple[Tensor, Tensor]) -> Losses:
    logits, labels = (split_heads(x, model.length) for x in (model(batch[0])[0], batch[1]))
    return {"loss": hard_loss(logits, labels, sample=model.training)}


def train_on_videos(
    model: nn.Module,
    collate: Callable[[list[Any]], Any],
    loss: Callable[[Any], Losses],
    splits: tuple[Sequence[Any], Sequence[Any]],
    config: TrainConfig,
    job: Job,
) -> History:
    """Train on the first of `splits`, and keep the epoch with the lowest loss on the second."""
    training, heldout = splits

    def batch(indices: Indices, rng: np.random.Generator) -> Any:
        return collate([training[index] for index in indices])

    def score() -> float:
        total, device = 0.0, next(model.parameters()).device
        for first in range(0, len(heldout), config.batch_size):
            videos = list(heldout[first : first + config.batch_size])
            total -= loss(to_device(collate(videos), device))["loss"].item() * len(videos)
        return total / len(heldout)

    examples = Examples(np.zeros(len(training)), batch)
    return train(model, loss, examples, config, job, score if heldout else None)


def train_bmn(
    model: Bmn,
    training: Sequence[Labelled],
    heldout: Sequence[Labelled],
    config: TrainConfig,
    job: Job,
) -> History:
    collate, loss = partial(supervised_batch, model), partial(supervised_loss, model)
    return train_on_videos(model, collate, loss, (training, heldout), config, job)
