"""What a user asks to have captioned: video files, folders of them, and annotation files."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations
from eventcap.data.video import Event, bare_id
from eventcap.features.decoding import MAX_SECONDS, probe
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
            if path.suffix.lower() == ".json" and not path.is_dir():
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
    for name, file in zip(_names([Path(file) for file in files]), files.values(), strict=True):
        try:
            items[bare_id(name) if stored else name] = Item(name, probe(file), file)
        except EventcapError as error:
            on_error(error)
    return list(items.values())


def _annotated(path: Path, stored: bool) -> list[Item]:
    if not stored:
        raise EventcapError(f"{path}: an annotation file needs --model and --features")
    items = [Item(video.id, video.duration) for video in read_annotations(path)]
    for item in items:
        if item.duration > MAX_SECONDS:
            raise EventcapError(
                f"{path}: {item.id} is over the limit of {MAX_SECONDS // 3600} hours"
            )
    return items


def _names(files: Sequence[Path]) -> list[str]:
    """Each file's name without its suffix; where two agree, their paths tell them apart."""
    stems = Counter(file.stem for file in files)
    root = Path(os.path.commonpath([file.parent for file in files])) if files else Path()
    names = [f.stem if stems[f.stem] == 1 else f.relative_to(root).as_posix() for f in files]
    return [os.fsencode(name).decode(errors="replace") for name in names]
