"""The prepared annotations."""

from pathlib import Path
from typing import Literal

from eventcap.data.annotations import read_annotations
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from stages.common import paths

Split = Literal["train", "heldout", "val"]


def load_split(folder: Path, split: Split, store: FeatureStore | None = None) -> list[Video]:
    """A split of VIDEOS, PARAGRAPHS or EVENTS, less the videos that `store` had to skip.

    A training video comes once for each file that annotates it.
    """
    files = sorted(folder.glob(f"{split}_*.json"))
    videos = [video for path in files for video in read_annotations(path)]
    return [video for video in videos if store is None or video.id in store]


def reference_files() -> list[Path]:
    return sorted(paths.REFERENCES.glob("*.json"), key=lambda path: int(path.stem))
