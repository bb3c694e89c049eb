"""A captioned data set: its files, their repair for training, and the held-out part."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from eventcap.core.config import Config, InRoot
from eventcap.core.errors import EventcapError, some
from eventcap.data.annotations import read_annotations
from eventcap.data.video import Event, Video, bare_id

Files = Annotated[list[InRoot], Field(min_length=1)]


class DataConfig(Config):
    name: str
    synthetic: bool
    root: str
    train: Files
    val: Files
    heldout: float = Field(gt=0, lt=1)
    word_vectors: InRoot | None


@dataclass(frozen=True)
class Dataset:
    """Each split has a list of videos for each file that annotates it."""

    train: list[list[Video]]
    heldout: list[list[Video]]
    val: list[list[Video]]


def load_dataset(config: DataConfig) -> Dataset:
    root = Path(config.root)
    train = [read_annotations(root / name, "training") for name in config.train]
    val = [read_annotations(root / name, "validation") for name in config.val]
    for name, videos in zip(config.val, val, strict=True):
        if not any(video.events for video in videos):
            raise EventcapError(f"{root / name}: has no timestamps, which scoring needs")
    train_ids = {bare_id(video.id) for videos in train for video in videos}
    if leaked := sorted({v.id for videos in val for v in videos if bare_id(v.id) in train_ids}):
        raise EventcapError(f"{root}: in both training and validation: {some(leaked)}")
    if len(train_ids) < 2:
        raise EventcapError(f"{root / config.train[0]}: training needs at least two videos")
    held = held_out(train_ids, config.heldout)
    return Dataset(
        [[video for video in videos if bare_id(video.id) not in held] for videos in train],
        [[video for video in videos if bare_id(video.id) in held] for videos in train],
        val,
    )


def held_out(ids: Iterable[str], share: float) -> set[str]:
    """Chosen by a hash of the id alone: the same for every seed, label and order of the file."""
    ranked = sorted(ids, key=lambda video_id: hashlib.sha256(video_id.encode()).digest())
    return set(ranked[: min(max(1, round(share * len(ranked))), len(ranked) - 1)])


def bare(files: Iterable[Iterable[Video]]) -> list[Video]:
    """Each video once, with its id and duration alone. The first file to name it decides both."""
    found: dict[str, Video] = {}
    for videos in files:
        for video in videos:
            found.setdefault(bare_id(video.id), Video(video.id, video.duration))
    return list(found.values())


def subset(files: Iterable[Iterable[Video]], videos: Iterable[Video]) -> list[list[Video]]:
    kept = {bare_id(video.id) for video in videos}
    return [[video for video in file if bare_id(video.id) in kept] for file in files]


def untimed(video: Video) -> Video:
    """The sentences in file order, decided without a look at any timestamp."""
    sentences = (" ".join(sentence.split()) for sentence in video.paragraph)
    return Video(video.id, video.duration, (), tuple(filter(None, sentences)))


def repaired(video: Video, report: Counter[str]) -> Video:
    """The events fit to train on, in order of time, with each change counted in `report`."""
    events = []
    for event in video.events:
        sentence = " ".join(event.sentence.split())
        start, end = max(event.start, 0), min(event.end, video.duration)
        if not sentence:
            report["dropped: no sentence"] += 1
        elif event.end <= event.start:
            report["dropped: empty or reversed span"] += 1
        elif end <= start:
            report["dropped: outside the video"] += 1
        else:
            report["clipped to the video"] += (start, end) != (event.start, event.end)
            report["whitespace tidied"] += sentence != event.sentence
            events.append(Event(start, end, sentence))
    ordered = sorted(events, key=lambda event: event.start)
    report["videos put in order"] += ordered != events
    return replace(video, events=tuple(ordered), paragraph=tuple(e.sentence for e in ordered))
