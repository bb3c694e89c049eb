"""A captioned data set: its files, their split and repair, and the held-out part."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from eventcap.core.config import Config, InRoot, Seed
from eventcap.core.errors import EventcapError, printable, some
from eventcap.core.limits import MAX_SECONDS
from eventcap.data.annotations import read_annotations
from eventcap.data.tidy import tidied
from eventcap.data.video import VIDEO_SUFFIXES, Event, Video, bare_id, leeway

# Gives the duration of a video whose annotations have none.
Measure = Callable[[Video], float]


class SplitConfig(Config):
    """Draws the validation videos from the training files."""

    val: float = Field(gt=0, lt=1)
    seed: Seed

    def validates(self, video_id: str) -> bool:
        """Decided by the seed and the id alone, so that adding videos moves none."""
        digest = hashlib.sha256(f"{self.seed} {bare_id(video_id)}".encode()).digest()
        return int.from_bytes(digest[:8]) < self.val * 2**64


class DataConfig(Config):
    name: str
    synthetic: bool
    root: str
    train: list[InRoot] = Field(min_length=1)
    val: list[InRoot]
    split: SplitConfig | None = None
    heldout: float = Field(gt=0, lt=1)
    word_vectors: InRoot | None

    @model_validator(mode="after")
    def _one_source_of_validation(self) -> Self:
        if bool(self.val) == bool(self.split):
            raise ValueError("set either val, or split (such as {val: 0.2, seed: 0}), not both")
        return self


@dataclass(frozen=True)
class Dataset:
    """Each split has a list of videos for each file that annotates it."""

    train: list[list[Video]]
    heldout: list[list[Video]]
    val: list[list[Video]]


def load_dataset(config: DataConfig, measure: Measure | None = None) -> Dataset:
    """Without `measure`, videos whose files give no duration stay unmeasured."""
    root = Path(config.root)
    train = [_read(root / name, "training", measure) for name in config.train]
    val = [_read(root / name, "validation", measure) for name in config.val]
    if split := config.split:
        val = _layers(v for file in train for v in file if split.validates(v.id))
        train = [[video for video in file if not split.validates(video.id)] for file in train]
        if not val:
            raise EventcapError(
                f"{root / config.train[0]}: data.split draws no video with timestamps for "
                "validation; add some, raise its val or change its seed"
            )
    for name, videos in zip(config.val, val, strict=False):
        if not any(video.events for video in videos):
            raise EventcapError(f"{root / name}: has no timestamps, which scoring needs")
    train_ids = {bare_id(video.id) for videos in train for video in videos}
    if leaked := _shared(train_ids, {video.id for videos in val for video in videos}):
        raise EventcapError(f"{root}: in both training and validation: {some(leaked)}")
    if len(train_ids) < 2:
        raise EventcapError(f"{root / config.train[0]}: training needs at least two videos")
    if not any(untimed(video).paragraph for videos in train for video in videos):
        raise EventcapError(f"{root / config.train[0]}: no training video has a sentence")
    held = held_out(train_ids, config.heldout)
    return Dataset(
        [[video for video in videos if bare_id(video.id) not in held] for videos in train],
        [[video for video in videos if bare_id(video.id) in held] for videos in train],
        val,
    )


def require_length(video_id: str, duration: float, where: object) -> None:
    if duration > MAX_SECONDS:
        raise EventcapError(
            f"{where}: {printable(video_id)} lasts {duration:g} s, over the limit of "
            f"{MAX_SECONDS // 3600} hours"
        )


def _read(path: Path, part: str, measure: Measure | None) -> list[Video]:
    videos = read_annotations(path, part)
    if measure:
        videos = [v if v.duration else replace(v, duration=measure(v)) for v in videos]
    for video in videos:
        require_length(video.id, video.duration, path)
    # Repair would quietly clip or drop nearly all of a file whose times are in another unit.
    timed = [(video, event) for video in videos if video.duration for event in video.events]
    late = [(v, event) for v, event in timed if event.end - v.duration > leeway(v.duration)]
    if 2 * len(late) > len(timed):
        video, event = late[0]
        raise EventcapError(
            f"{path}: most events end after their video, as at {event.end:g} s in "
            f"{printable(video.id)} of {video.duration:g} s; times must be seconds or h:mm:ss"
        )
    if timed and all(event.end <= 1 and video.duration > 5 for video, event in timed):
        raise EventcapError(
            f"{path}: every event ends within a second, as if times were shares of the video or "
            "of a day; they must be seconds or h:mm:ss"
        )
    return videos


def _shared(train_ids: set[str], val_ids: set[str]) -> list[str]:
    """One file may name a video as clip, and another as clip.mp4."""

    def stem(video_id: str) -> str:
        name, _, suffix = bare_id(video_id).rpartition(".")
        return name if f".{suffix.lower()}" in VIDEO_SUFFIXES else bare_id(video_id)

    known = train_ids | set(map(stem, train_ids))
    return sorted(key for key in val_ids if bare_id(key) in known or stem(key) in train_ids)


def _layers(videos: Iterable[Video]) -> list[list[Video]]:
    """Each video's first timed annotation, then its second: files may share videos or not."""
    layers: list[list[Video]] = []
    seen = Counter[str]()
    for video in (video for video in videos if video.events):
        if (layer := seen[bare_id(video.id)]) == len(layers):
            layers.append([])
        layers[layer].append(video)
        seen[bare_id(video.id)] += 1
    return layers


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
    sentences = map(tidied, video.paragraph)
    return Video(video.id, video.duration, (), tuple(filter(None, sentences)))


def repaired(video: Video, report: Counter[str]) -> Video:
    """The events fit to train on, in order of time, with each change counted in `report`."""
    events = []
    for event in video.events:
        sentence = tidied(event.sentence)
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
