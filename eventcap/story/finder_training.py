"""Teach a finder each span's precision and recall, as the challenge counts them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor
from torch.nn import functional

from eventcap.core.config import Config
from eventcap.data.store import Rows
from eventcap.modeling.batching import Indices
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.proposals.proposer import Labelled, distinct_timelines
from eventcap.segments import Spans, tiou
from eventcap.story.choice import ChoiceConfig
from eventcap.story.finder import Finder, FinderSpec
from eventcap.story.span_network import FinderShape, Grid
from eventcap.training.config import Job, TrainConfig
from eventcap.training.trainer import Examples, Losses, to_device, train

# A hit counts in proportion between these tIoUs: the challenge's 0.3 to 0.9, without their steps.
LOWEST_TIOU, HIGHEST_TIOU = 0.2, 1.0


class FinderConfig(Config):
    inputs: list[Expression] = Field(min_length=1)
    model: FinderShape
    choice: ChoiceConfig
    proposals: PositiveInt
    train: TrainConfig


def worth(spans: Spans, events: Spans) -> Rows:
    """S,2: how fully each span hits some event, and the share of all events that it hits."""
    hits = np.maximum(0, tiou(spans, events) - LOWEST_TIOU) / (HIGHEST_TIOU - LOWEST_TIOU)
    return np.stack([hits.max(axis=1), hits.mean(axis=1)], axis=1).astype(np.float32)


class Grids:
    def __init__(self, model: Finder, timed: Sequence[Labelled]) -> None:
        self.model, self.timed = model, distinct_timelines(timed)
        self.grids = {key: model.grid(video) for key, video in {v.id: v for v, _ in timed}.items()}

    def collate(self, indices: Indices, rng: object = None) -> tuple[Grid, Tensor]:
        videos = [self.timed[index] for index in indices]
        grids = [self.grids[video.id] for video, _ in videos]
        targets = [worth(self.model.seconds(video.duration), events) for video, events in videos]
        return Grid.batch(grids), torch.from_numpy(np.stack(targets))

    def score(self) -> float:
        batches = np.array_split(np.arange(len(self.timed)), -(-len(self.timed) // 16))
        moved = (to_device(self.collate(indices), self.model.device) for indices in batches)
        return -float(np.mean([span_loss(self.model, batch)["loss"].item() for batch in moved]))


def span_loss(model: Finder, batch: tuple[Grid, Tensor]) -> Losses:
    grid, targets = batch
    logits = model(grid).float()
    losses = functional.binary_cross_entropy_with_logits(
        logits, targets.expand_as(logits), reduction="none"
    )
    # Long spans are many and nearly alike; unweighted, they would drown the short ones.
    weights = torch.from_numpy(1 / np.diff(model.spans)).to(losses, non_blocking=True)
    return {"loss": (losses * weights).mean() / weights.mean()}


def train_finder(
    config: FinderConfig,
    inputs: Inputs,
    timed: Sequence[Labelled],
    heldout: Sequence[Labelled],
    job: Job,
) -> Finder:
    spec = FinderSpec(model=config.model, choice=config.choice, proposals=config.proposals)
    model = Finder(spec, inputs)
    model.projection.fit([video for video, _ in timed], within_videos=True)
    grids = Grids(model, timed)
    examples = Examples(np.zeros(len(grids.timed)), grids.collate)
    score = Grids(model, heldout).score if heldout else None
    train(model, partial(span_loss, model), examples, config.train, job, score)
    return model
