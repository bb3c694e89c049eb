"""Give each sentence of a paragraph a span, knowing only that the sentences come in order.

A dynamic program cuts each video into as many spans as it has sentences. It favours spans that
look uniform, that are of a likely length, and that show what their sentences say. What a word
looks like is then learned from the spans of *other* videos, and the videos are cut again.

Shapes: T cells, K sentences, C components, W words.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.data.store import Footage, Rows
from eventcap.data.text import Vocabulary
from eventcap.data.video import Event
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.segments import equal_parts
from eventcap.story.timeline import Projection

Cuts = NDArray[np.intp]

FOLDS = 5
MAX_SENTENCES = 250


class AlignmentConfig(Config):
    inputs: list[Expression] = Field(min_length=1)
    cells: int = Field(ge=2, le=512)  # spans join whole cells; there are at least two a sentence
    components: PositiveInt
    words: PositiveInt  # the commonest, whose look is learned
    length_spread: PositiveFloat  # of the log of a span's length, about the expected one
    cohesion: NonNegativeFloat  # the weight of looking uniform
    matching: NonNegativeFloat  # the weight of showing what the sentence says
    ridge: PositiveFloat  # as a share of the number of sentences
    rounds: NonNegativeInt  # of learning words and cutting again


@dataclass(frozen=True)
class Paragraph:
    video: str
    sums: Rows  # T+1,C: running sums of cells, which have a mean square norm of one
    words: list[list[int]]

    def bags(self, size: int) -> Rows:
        """K,W: the words that set each sentence apart from the others."""
        bags = np.zeros((len(self.words), size), np.float32)
        for bag, words in zip(bags, self.words, strict=True):
            bag[[word for word in words if word < size]] = 1
        return bags - bags.mean(axis=0)


def best_cuts(gains: Sequence[NDArray[np.floating]]) -> Cuts:
    """The K+1 rising cuts from 0 to T with the highest sum of `gains[k][start, end]`."""
    size = len(gains[0])
    best, origins = np.where(np.arange(size) == 0, 0, -np.inf), []
    for gain in gains:
        totals = np.where(np.tri(size, dtype=bool), -np.inf, best[:, None] + gain)
        origins.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    cuts = [size - 1]
    for origin in reversed(origins):
        cuts.append(origin[cuts[-1]])
    return np.array(cuts[::-1])


def cut(paragraph: Paragraph, looks: Rows | None, config: AlignmentConfig) -> Cuts:
    """`looks` (K,C) is what each sentence should look like, if that is known yet."""
    sums, count = paragraph.sums, len(paragraph.words)
    edges = np.arange(len(sums), dtype=np.float32)
    lengths, typical = np.maximum(1, edges - edges[:, None]), (len(sums) - 1) / count
    products = sums @ sums.T
    explained = (products.diagonal() + products.diagonal()[:, None] - 2 * products) / lengths
    shown = np.zeros((count, len(sums)), np.float32) if looks is None else looks @ sums.T
    expected = np.sqrt([len(words) for words in paragraph.words])  # longer sentences take longer
    expected *= typical / expected.mean()
    uniform, logs = config.cohesion * explained / typical, np.log(lengths)
    return best_cuts(
        [
            uniform
            + config.matching * (seen - seen[:, None]) / typical
            - ((logs - float(np.log(length))) / config.length_spread) ** 2 / 2
            for seen, length in zip(shown, expected, strict=True)
        ]
    )


def learn_looks(
    paragraphs: Sequence[Paragraph], cuts: Sequence[Cuts], config: AlignmentConfig
) -> list[Rows]:
    """Each sentence's look, by a ridge regression from words that never saw its own video."""
    folds = {video: n % FOLDS for n, video in enumerate(sorted({p.video for p in paragraphs}))}
    grams = np.zeros((FOLDS, config.words, config.words))
    moments = np.zeros((FOLDS, config.words, paragraphs[0].sums.shape[1]))
    for paragraph, own in zip(paragraphs, cuts, strict=True):
        bags, fold = paragraph.bags(config.words), folds[paragraph.video]
        used = np.flatnonzero(bags.any(axis=0))
        means = np.diff(paragraph.sums[own], axis=0) / np.diff(own)[:, None]
        grams[fold][np.ix_(used, used)] += bags[:, used].T @ bags[:, used]
        moments[fold, used] += bags[:, used].T @ means
    ridge = config.ridge * sum(len(p.words) for p in paragraphs) * np.eye(config.words)
    maps = np.linalg.solve(grams.sum(axis=0) - grams + ridge, moments.sum(axis=0) - moments)
    return [p.bags(config.words) @ maps[folds[p.video]].astype(np.float32) for p in paragraphs]


def align(
    told: Sequence[tuple[Footage, Sequence[str]]], inputs: Inputs, config: AlignmentConfig
) -> list[tuple[Event, ...]]:
    """Each video's sentences as events that follow each other and cover it."""
    for video, sentences in told:
        if len(sentences) > MAX_SENTENCES:
            raise EventcapError(
                f"{video.id}: {len(sentences)} sentences, but at most {MAX_SENTENCES} can be "
                "aligned; split the video"
            )
    projection = Projection(inputs, config.components)
    projection.fit([video for video, _ in told], within_videos=True)
    vocabulary = Vocabulary.fit(sentence for _, sentences in told for sentence in sentences)
    paragraphs = []
    for video, sentences in told:
        grid = equal_parts(video.duration, max(config.cells, 2 * len(sentences)))
        cells = projection.timeline(inputs.view(video)).departures(*grid.T)
        cells /= np.sqrt(np.square(cells).sum(axis=1).mean() + 1e-6)
        sums = np.pad(cells.cumsum(axis=0), ((1, 0), (0, 0)))
        paragraphs.append(Paragraph(video.id, sums, [vocabulary.encode(s) for s in sentences]))
    cuts = [cut(paragraph, None, config) for paragraph in paragraphs]
    for _ in range(config.rounds):
        looks = learn_looks(paragraphs, cuts, config)
        cuts = [cut(p, own, config) for p, own in zip(paragraphs, looks, strict=True)]
    times = [(own / own[-1] * v.duration).tolist() for own, (v, _) in zip(cuts, told, strict=True)]
    return [
        tuple(map(Event, edges, edges[1:], sentences))
        for edges, (_, sentences) in zip(times, told, strict=True)
    ]
