"""A student BMN that learns from several teachers through a gate (KDPG in Wu et al.).

Departures from the printed loss, each of which is a setting:
- The suppression weights sum to at least the number of teachers, so they are normalised where
  they mix labels.
- Teachers trained apart have unrelated channels, so each has a linear adapter on the student.
- Thresholds would discard the soft labels and the gate's gradient, so the targets stay soft.

Shapes: B videos, N teachers, T steps, D width.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from eventcap.core.config import Config, Name, Share
from eventcap.data.store import Footage
from eventcap.proposals.bmn import Bmn, Heads, split_heads
from eventcap.proposals.bmn_training import (
    REGRESSION_WEIGHT,
    batch_labels,
    hard_loss,
    train_on_videos,
)
from eventcap.proposals.lessons import Lessons
from eventcap.segments import Spans
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History
from eventcap.training.trainer import Losses

GATE = "gate_"  # before a teacher's name, in the curves

Pupil = tuple[Footage, Spans | None]  # a video, and the spans that pairing gave its sentences


class DistillationConfig(Config):
    suppression: Share
    min_weight: float = Field(gt=0, le=1)  # a floor under the weights that suppression inverts
    normalize_suppression: bool
    adapters: bool
    soft_labels: bool
    pair_weight: NonNegativeFloat


class StudentConfig(Config):
    teachers: list[Name] = Field(min_length=1)
    gate: Literal["learned", "averaged"]


class Batch(NamedTuple):
    rows: Tensor
    logits: Tensor  # B,N,_
    features: Tensor  # B,N,D,T
    labels: Tensor | None


class Gate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.step = nn.Linear(width, width)
        self.video = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, student: Tensor, teachers: Tensor) -> Tensor:
        """B,D,T and B,N,D,T -> B,N"""
        agreement = self.step((teachers * student[:, None]).mT).max(dim=2).values.relu()
        return self.video(agreement)[..., 0].float().softmax(dim=1)


def soft_loss(logits: Heads, targets: Heads) -> Tensor:
    return (
        binary_cross_entropy_with_logits(logits.start, targets.start)
        + binary_cross_entropy_with_logits(logits.end, targets.end)
        + binary_cross_entropy_with_logits(logits.cls, targets.cls)
        + REGRESSION_WEIGHT * mse_loss(logits.reg.sigmoid(), targets.reg)
    )


class Distillation(nn.Module):
    """The student with what only its training needs: the gate and the adapters."""

    def __init__(
        self, student: Bmn, lessons: Mapping[str, Lessons], gated: bool, config: DistillationConfig
    ) -> None:
        super().__init__()
        self.student, self.lessons, self.config = student, lessons, config
        width = student.spec.model.width
        self.adapters = nn.Conv1d(width, len(lessons) * width, 1) if config.adapters else None
        self.gate = Gate(width) if gated else None

    def collate(self, pupils: Sequence[Pupil]) -> Batch:
        footage = [video for video, _ in pupils]
        taught = zip(*(lessons.on(footage) for lessons in self.lessons.values()), strict=True)
        logits, features = (torch.stack(tensors, dim=1) for tensors in taught)
        paired = [(video, spans) for video, spans in pupils if spans is not None]
        labels = batch_labels(paired, self.student.length) if paired else None
        return Batch(self.student.resampled(footage), logits, features, labels)

    def forward(self, batch: Batch) -> Losses:
        config, length, count = self.config, self.student.length, len(self.lessons)
        joined, features = self.student(batch.rows)
        logits = split_heads(joined, length)
        taught, known = batch.logits.float().sigmoid(), batch.features.float()
        adapted = self.adapters(features) if self.adapters else features
        errors = (adapted.unflatten(1, (-1, features.shape[1])) - known).square().mean((2, 3))

        def loss(label_weights: Tensor, feature_weights: Tensor) -> Tensor:
            mixed = split_heads((label_weights[..., None] * taught).sum(1).clamp(max=1), length)
            feature_loss = (feature_weights * errors).sum(1).mean()
            if config.soft_labels:
                return soft_loss(logits, mixed) + feature_loss
            return hard_loss(logits, mixed, self.training) + feature_loss

        if self.gate:
            weights = self.gate(features, known)
            inverse = 1 / (count * weights.clamp(min=config.min_weight))
            mixing = inverse / inverse.sum(1, True) if config.normalize_suppression else inverse
            total = loss(weights, weights).lerp(loss(mixing, inverse), config.suppression)
        else:  # there is no gate to suppress
            weights = torch.full_like(errors, 1 / count)
            total = loss(weights, weights)
        if batch.labels is not None:
            paired = hard_loss(logits, split_heads(batch.labels, length), self.training)
            total = total + config.pair_weight * paired
        means = zip(self.lessons, weights.mean(0), strict=True)
        return {"loss": total} | {GATE + name: mean for name, mean in means}


def distil(
    model: Distillation,
    training: Sequence[Pupil],
    heldout: Sequence[Pupil],
    config: TrainConfig,
    job: Job,
) -> History:
    return train_on_videos(model, model.collate, model, (training, heldout), config, job)


def gate_weights(history: History) -> list[dict[str, object]]:
    """Each teacher's mean weight in each epoch, as rows of a table."""
    return [
        {"epoch": number, "teacher": key.removeprefix(GATE), "weight": value}
        for number, epoch in enumerate(history, 1)
        for key, value in epoch.items()
        if key.startswith(GATE)
    ]
