"""The prepared annotations."""

from pathlib import Path
from typing import Literal

from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations
from eventcap.data.dataset import subset
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from stages.common import paths

Split = Literal["train", "heldout", "val"]


def load_split(folder: Path, split: Split, store: FeatureStore | None = None) -> list[Video]:
    """A split of VIDEOS, PARAGRAPHS or EVENTS, less the videos that `store` had to skip.

    A training video comes once for each file that annotates it.
    """
    videos = [video for path in split_files(folder, split) for video in read_annotations(path)]
    kept = [video for video in videos if store is None or video.id in store]
    if split == "heldout" and store and not kept:
        raise EventcapError("no held-out video has both features and labels; raise data.heldout")
    return kept


def load_references(folder: Path = paths.REFERENCES, split: Split = "val") -> list[list[Video]]:
    """What a scorer takes: the videos of each file that annotates a split."""
    return [read_annotations(path) for path in split_files(folder, split)]


def scored_references(videos: str) -> list[list[Video]]:
    """The validation files, cut down to the videos that the annotation file `videos` names."""
    references = subset(load_references(), read_annotations(Path(videos)))
    if not all(references):
        raise EventcapError(f"{videos}: shares no video with one of the validation files")
    return references


def split_files(folder: Path, split: Split) -> list[Path]:
    return sorted(folder.glob(f"{split}_*.json"), key=lambda path: (len(path.name), path.name))
