"""Training a matcher: on pseudo videos made of captioned images, and on real videos."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np
import torch
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from eventcap.core.config import Config
from eventcap.data.store import Footage, Rows
from eventcap.data.video import bare_id
from eventcap.matching.coot import Matcher, TokenRows
from eventcap.matching.documents import Document, Documents
from eventcap.matching.losses import MatchingLossConfig, matching_loss
from eventcap.modeling.batching import Indices
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History
from eventcap.training.trainer import Examples, Losses, train

Told = tuple[Footage, Sequence[str]]  # a video and a paragraph about it
Draw = Callable[[int, np.random.Generator], tuple[Document, Document]]


def _ascending(bounds: list[int]) -> list[int]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the least, then the most")
    return bounds


Bounds = Annotated[list[PositiveInt], Field(min_length=2, max_length=2), AfterValidator(_ascending)]


class PseudoVideoConfig(Config):
    images: Bounds  # in a video
    repeats: Bounds  # frames of each image
    noise: NonNegativeFloat  # in standard deviations of each channel


class PseudoVideos:
    """Random images one after another, each held for a while, whose captions make a paragraph."""

    def __init__(self, rows: Rows, captions: Sequence[str], config: PseudoVideoConfig) -> None:
        self.rows, self.captions, self.config = rows, captions, config
        self.noise = config.noise * rows.std(axis=0)

    def __len__(self) -> int:
        """As many as show each image once, on average."""
        return max(1, round(len(self.rows) / np.mean(self.config.images)))

    def draw(self, rng: np.random.Generator) -> tuple[list[Rows], list[str]]:
        (least, most), (shortest, longest) = self.config.images, self.config.repeats
        count = min(int(rng.integers(least, most + 1)), len(self.rows))
        images = rng.choice(len(self.rows), count, replace=False)
        repeats = rng.integers(shortest, longest + 1, count)
        frames = torch.randn(int(repeats.sum()), self.rows.shape[1]).numpy()  # numpy's is slower
        frames = frames * self.noise + self.rows[images.repeat(repeats)]
        return np.split(frames, repeats.cumsum()[:-1]), [self.captions[i] for i in images]


def pretrain_matcher(
    model: Matcher,
    videos: PseudoVideos,
    texts: TokenRows,
    loss: MatchingLossConfig,
    config: TrainConfig,
    job: Job,
) -> History:
    def draw(_: int, rng: np.random.Generator) -> tuple[Document, Document]:
        clips, captions = videos.draw(rng)
        return Document.joined(clips, model.spec.model.max_frames), model.paragraph(captions, texts)

    return _train(model, len(videos), draw, loss, config, job, None)


def train_matcher(
    model: Matcher,
    splits: tuple[Sequence[Told], Sequence[Told]],
    texts: TokenRows,
    loss: MatchingLossConfig,
    config: TrainConfig,
    job: Job,
) -> History:
    """Train on the first of `splits`, and keep the epoch that retrieves the second best."""
    training, heldout = (_by_video(split) for split in splits)

    def draw(index: int, rng: np.random.Generator) -> tuple[Document, Document]:
        # One paragraph an epoch, or a video would be its own negative.
        video, sentences = training[index][rng.integers(len(training[index]))]
        return model.video(video, len(sentences)), model.paragraph(sentences, texts)

    def score() -> float:
        rounds = range(max(map(len, heldout)))
        tellings = ([told[n % len(told)] for told in heldout] for n in rounds)
        return float(np.mean([retrieval_score(model, told, texts) for told in tellings]))

    return _train(model, len(training), draw, loss, config, job, score if heldout else None)


def retrieval_score(model: Matcher, told: Sequence[Told], texts: TokenRows) -> float:
    """The mean reciprocal rank, both ways, of videos and of their equal clips. On a few videos
    it is steadier than R@1."""

    def reciprocal_rank(cosines: Tensor) -> float:
        return (1 / (cosines >= cosines.diagonal()[:, None]).sum(1)).mean().item()

    videos, paragraphs = model.embed(told, texts)
    levels = videos.wholes @ paragraphs.wholes.T, videos.parts @ paragraphs.parts.T
    return float(np.mean([reciprocal_rank(way) for level in levels for way in (level, level.T)]))


def _by_video(told: Sequence[Told]) -> list[list[Told]]:
    groups = defaultdict(list)
    for item in told:
        groups[bare_id(item[0].id)].append(item)
    return list(groups.values())


def _train(
    model: Matcher,
    count: int,
    draw: Draw,
    loss: MatchingLossConfig,
    config: TrainConfig,
    job: Job,
    score: Callable[[], float] | None,
) -> History:
    def collate(indices: Indices, rng: np.random.Generator) -> list[Documents]:
        sides = zip(*(draw(index, rng) for index in indices), strict=True)
        return [Documents.of(side) for side in sides]

    def objective(batch: list[Documents]) -> Losses:
        videos, texts = batch
        return matching_loss(model.videos(videos), model.paragraphs(texts), videos.parts, loss)

    return train(model, objective, Examples(np.zeros(count), collate), config, job, score)
