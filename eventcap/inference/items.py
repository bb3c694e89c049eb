"""What a user asks to have captioned: video files, folders of them, and annotation files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import list_files
from eventcap.data.annotations import ANNOTATION_SUFFIXES, WORKBOOK_SUFFIXES, read_annotations
from eventcap.data.dataset import require_length
from eventcap.data.subtitles import SUBTITLE_SUFFIXES
from eventcap.data.video import Event, bare_id, video_ids
from eventcap.features.decoding import probe
from eventcap.features.inputs import list_videos

OnError = Callable[[EventcapError], None]


@dataclass(frozen=True, slots=True)
class Item:
    """A video, with its events once it is captioned. Stored features need no `path`."""

    id: str
    duration: float
    path: Path | None = None
    events: tuple[Event, ...] = ()


def gather(inputs: Iterable[Path], stored: bool, on_error: OnError) -> list[Item]:
    """The videos of `inputs`, each once. Annotation files count only if features are `stored`."""
    files: dict[str, Path] = {}
    items: dict[str, Item] = {}
    for path in inputs:
        try:
            if holds_annotations(path, stored):
                for item in _annotated(path, stored):
                    items.setdefault(bare_id(item.id), item)
                continue
            found = list_videos(path) if path.is_dir() else [path]
            if not found:
                raise EventcapError(f"{path}: no video files in it")
            for file in found:
                files.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (links keep their names)
        except EventcapError as error:
            on_error(error)
    names = video_ids([Path(os.fsencode(file).decode(errors="replace")) for file in files])
    for name, file in zip(names, files.values(), strict=True):
        try:
            items[bare_id(name) if stored else name] = Item(name, probe(file), file)
        except EventcapError as error:
            on_error(error)
    return list(items.values())


def holds_annotations(path: Path, stored: bool) -> bool:
    if path.is_dir():
        return stored and not list_videos(path) and bool(list_files(path, SUBTITLE_SUFFIXES))
    return path.suffix.lower() in ANNOTATION_SUFFIXES | WORKBOOK_SUFFIXES


def _annotated(path: Path, stored: bool) -> list[Item]:
    if not stored:
        raise EventcapError(f"{path}: an annotation file needs --model and --features")
    items = [Item(video.id, video.duration) for video in read_annotations(path)]
    for item in items:
        require_length(item.id, item.duration, path)
    return items
