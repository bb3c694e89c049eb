"""The prepared annotations."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations
from eventcap.data.dataset import subset
from eventcap.data.store import FeatureStore, Footage
from eventcap.data.video import Event, Video
from eventcap.segments import Spans
from stages.common import paths

Split = Literal["train", "heldout", "val"]


def load_split(folder: Path, split: Split, store: FeatureStore | None = None) -> list[Video]:
    """A split of VIDEOS, PARAGRAPHS or EVENTS, less the videos that `store` had to skip.

    A training video comes once for each file that annotates it.
    """
    videos = [video for path in _split_files(folder, split) for video in read_annotations(path)]
    kept = [video for video in videos if store is None or video.id in store]
    if split == "heldout" and store and not kept:
        raise EventcapError("no held-out video has both features and labels; raise data.heldout")
    return kept


def labelled(videos: Iterable[Video], store: FeatureStore) -> list[tuple[Footage, Spans]]:
    return [(store.footage(video), video.spans) for video in videos]


def captioned(
    videos: Iterable[Video], store: FeatureStore
) -> list[tuple[Footage, tuple[Event, ...]]]:
    return [(store.footage(video), video.events) for video in videos]


def paragraph_files() -> dict[str, list[Video]]:
    """The training paragraphs and the held-out ones, by the name of their file."""
    files = _split_files(paths.PARAGRAPHS, "train") + _split_files(paths.PARAGRAPHS, "heldout")
    return {path.name: read_annotations(path) for path in files}


def load_references(folder: Path = paths.REFERENCES, split: Split = "val") -> list[list[Video]]:
    """What a scorer takes: the videos of each file that annotates a split."""
    return [read_annotations(path) for path in _split_files(folder, split)]


def scored_references(videos: str) -> list[list[Video]]:
    """The validation files, cut down to the videos that the annotation file `videos` names."""
    references = subset(load_references(), read_annotations(Path(videos)))
    if not all(references):
        raise EventcapError(f"{videos}: shares no video with one of the validation files")
    return references


def _split_files(folder: Path, split: Split) -> list[Path]:
    return sorted(folder.glob(f"{split}_*.json"), key=lambda path: (len(path.name), path.name))
