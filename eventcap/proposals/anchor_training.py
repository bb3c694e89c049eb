"""Fitting anchors and kernels to the training events, and training the heads."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, PositiveInt
from sklearn.cluster import KMeans

from eventcap.captioning.transformer import Transformer
from eventcap.core.config import Config, Share
from eventcap.data.store import Footage, Rows
from eventcap.modeling.batching import Indices
from eventcap.modeling.layers import Padded
from eventcap.modeling.shelf import Shelf
from eventcap.proposals.anchors import (
    AnchorProposer,
    AnchorSpec,
    HeadConfig,
    StreamAnchors,
    Targets,
)
from eventcap.proposals.proposer import SelectionConfig
from eventcap.segments import Spans
from eventcap.training.config import Job, TrainConfig
from eventcap.training.trainer import Examples, Losses, train

Batch = list[tuple[Padded, torch.Tensor, Targets]]


def _odd(kernel: int) -> int:
    if kernel % 2 == 0:
        raise ValueError(f"a kernel must be odd (found {kernel})")
    return kernel


class SelectionChoices(Config):
    max_overlap: Share
    max_events: PositiveInt
    min_scores: Annotated[list[Share], Field(min_length=1)]

    @property
    def options(self) -> list[SelectionConfig]:
        shared = self.model_dump(exclude={"min_scores"})
        return [SelectionConfig(min_score=score, **shared) for score in self.min_scores]


class AnchorConfig(Config):
    anchors: Annotated[list[PositiveInt], Field(min_length=2, max_length=2)]  # for each input
    heads: PositiveInt
    # By the stream that times an input. Others' kernels come from the event lengths.
    kernels: dict[str, list[Annotated[PositiveInt, AfterValidator(_odd)]]]
    head: HeadConfig
    selection: SelectionChoices
    train: TrainConfig


def cluster(lengths: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Sorted k-means centres, or the distinct lengths where there are no more than `count`."""
    if len(distinct := np.unique(lengths.round(6))) <= count:
        return distinct
    means = KMeans(count, n_init=1, random_state=0).fit(lengths[:, None])
    # Threads add up in any order, and the last digits should not decide a model's bytes.
    return np.sort(means.cluster_centers_[:, 0]).round(6)


def odd_kernels(seconds: NDArray[np.float64], stride: float) -> list[int]:
    return [int(rows) | 1 for rows in np.ceil(seconds / stride)]


def build_proposer(
    captioner: Transformer, spans: Sequence[Spans], config: AnchorConfig
) -> AnchorProposer:
    inputs, streams = captioner.inputs, []
    lengths = np.diff(np.concatenate(spans))[:, 0]
    for index, count in enumerate(config.anchors[: len(inputs.expressions)]):
        clock = inputs.clock(index)
        kernels = config.kernels.get(clock) or odd_kernels(
            cluster(lengths, config.heads), inputs.spec.streams[clock].stride
        )
        streams.append(StreamAnchors(seconds=cluster(lengths, count).tolist(), kernels=kernels))
    spec = AnchorSpec(
        selection=config.selection.options[0],
        encoder=captioner.spec.model,
        head=config.head,
        streams=streams,
    )
    proposer = AnchorProposer(spec, inputs)
    proposer.encoder.load_state_dict(captioner.encoder.state_dict())
    return proposer.to(captioner.device)


def assign(spans: Spans, anchors: Sequence[float], stride: float, rows: int) -> NDArray[np.float64]:
    """Each event's (cell, anchor, offset, log scale). Of two with one positive, the later wins."""
    centres, lengths = spans.mean(axis=1) / stride, spans[:, 1] - spans[:, 0]
    log_scales = np.log(lengths[:, None] / np.asarray(anchors))
    anchor = np.abs(log_scales).argmin(axis=1)
    cell = np.minimum(np.floor(centres), rows - 1)
    columns = [
        cell,
        anchor,
        np.minimum(centres - cell, 1),
        log_scales[np.arange(len(spans)), anchor],
    ]
    return np.array(list({(row[0], row[1]): row for row in np.stack(columns, axis=1)}.values()))


class Videos:
    """Videos with their targets. Each is encoded when first needed, and then kept on disk."""

    def __init__(
        self,
        model: AnchorProposer,
        footage: Sequence[Footage],
        spans: Sequence[Spans],
        folder: Path | None = None,
    ) -> None:
        self.model, self.footage, self.spans, self.shelf = model, footage, spans, Shelf(folder)

    def encoded(self, index: int) -> list[Rows]:
        if index not in self.shelf:
            # Alone, or its last digits would follow its batch, and a resumed run would differ.
            self.shelf[index] = self.model.encode([self.footage[index]])[0].streams
        return self.shelf[index]

    def targets(self, index: int, number: int) -> NDArray[np.float64]:
        track = self.footage[index].tracks[self.model.inputs.clock(number)]
        anchors = self.model.spec.streams[number].seconds
        return assign(self.spans[index], anchors, track.stride, len(track.rows))

    def collate(self, indices: Indices, rng: np.random.Generator | None = None) -> Batch:
        batch = []
        for number, rows in enumerate(zip(*map(self.encoded, indices), strict=True)):
            stream = Padded.of(rows)
            tables = [self.targets(index, number) for index in indices]
            video = torch.tensor([place for place, table in enumerate(tables) for _ in table])
            cell, anchor, offset, log_scale = torch.from_numpy(np.concatenate(tables)).T
            targets = Targets(video, cell.long(), anchor.long(), offset.float(), log_scale.float())
            batch.append((stream, stream.mask.flatten().nonzero()[:, 0], targets))
        return batch

    def loss(self, batch: Batch) -> Losses:
        pairs = zip(self.model.streams, batch, strict=True)
        return {"loss": torch.stack([heads.loss(*stream) for heads, stream in pairs]).sum()}


def train_anchors(
    model: AnchorProposer,
    footage: Sequence[Footage],
    spans: Sequence[Spans],
    config: TrainConfig,
    job: Job,
    heldout_score: Callable[[], float] | None,
) -> None:
    videos = Videos(model, footage, spans, job.state and job.state.parent)
    examples = Examples(model.lengths(footage), videos.collate)
    train(model, videos.loss, examples, config, job, heldout_score)
