"""Finding the annotations and videos in a folder that a user has put together."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from eventcap.core.errors import EventcapError, some
from eventcap.core.files import list_files
from eventcap.data.annotations import WORKBOOK_SUFFIXES, read_annotations
from eventcap.data.dataset import SplitConfig
from eventcap.data.spreadsheet import SPREADSHEET_SUFFIXES, is_table
from eventcap.data.subtitles import SUBTITLE_SUFFIXES
from eventcap.data.video import Video, bare_id

VAL_SHARE = 0.2

_FOLDERS = ("annotations", "labels", "captions", "subtitles", "videos")
_SPLIT_NAMES = {"train": "train(ing)?", "val": "val(id|idation)?", "test": "test(ing)?"}

_Read = Callable[[Path], list[Video]]  # a file's training part, which it parses only once


def describe_folder(root: Path, params: Any) -> None:
    """Write into `params` the folder's annotations, their split, and where its videos are."""
    inner = [p for p in sorted(root.iterdir()) if p.is_dir() and p.name.lower() in _FOLDERS]
    entries = [p for folder in (root, *inner) for p in folder.iterdir() if p.name[0] not in ".~"]
    entries.sort(key=lambda path: (len(path.stem), path.stem, path))
    read = cache(partial(read_annotations, subset="training"))
    train, val = (_named(entries, split) for split in ("train", "val"))
    if not train:
        train = [_only_annotations(root, [p for p in entries if not _split_of(p)], read)]
    if not val and _has_subsets(train[0], read):
        val = train
    data = params["data"]
    data["name"] = root.name
    for split, paths in ("train", train), ("val", val):
        data[split].extend(path.relative_to(root).as_posix() for path in paths)
    if not val:
        data["split"] = _even_split(train, read).model_dump()
    params["extract"]["videos"] = next((p.name for p in inner if p.name.lower() == "videos"), ".")


def _split_of(path: Path) -> str | None:
    for split, word in _SPLIT_NAMES.items():
        if re.search(rf"(?<![a-z]){word}(set|data)?(?![a-z])", path.stem.lower()):
            return split
    return None


def _named(entries: Sequence[Path], split: str) -> list[Path]:
    named = [path for path in entries if _split_of(path) == split]
    files = [path for path in named if path.suffix.lower() in (".json", ".csv", ".tsv")]
    # A train.txt is as often a list of ids.
    files = files or [p for p in named if p.suffix.lower() == ".txt" and is_table(p)]
    files = files or [p for p in named if p.is_dir() and list_files(p, SUBTITLE_SUFFIXES)]
    if not files and (workbooks := [p for p in named if p.suffix.lower() in WORKBOOK_SUFFIXES]):
        read_annotations(workbooks[0])  # says how to save it
    return files


def _only_annotations(root: Path, entries: Sequence[Path], read: _Read) -> Path:
    """The one spreadsheet or annotation file among `entries`, or else the subtitles' folder."""
    suffixes = {".json"} | SPREADSHEET_SUFFIXES | WORKBOOK_SUFFIXES
    found: list[Path] = []
    faults: dict[str, EventcapError] = {}  # the first for each suffix
    for path in (path for path in entries if path.suffix.lower() in suffixes):
        try:
            if any(video.paragraph for video in read(path)):
                found.append(path)
        except EventcapError as error:
            faults.setdefault(path.suffix.lower(), error)
    # A folder often holds other JSON and text files, but a faulty table is likely the labels.
    for suffix, fault in faults.items():
        if suffix in (".csv", ".tsv") or (suffix in WORKBOOK_SUFFIXES and not found):
            raise fault
    if len(found) > 1:
        names = some([path.relative_to(root).as_posix() for path in found])
        raise EventcapError(f"{root}: {names} all hold annotations; name those to use train*")
    if found:
        return found[0]
    if subtitles := list_files(root, SUBTITLE_SUFFIXES):
        return Path(os.path.commonpath([path.parent for path in subtitles]))
    if ".json" in faults:
        raise faults[".json"]
    tried = f"\n       passed over {faults['.txt']}" if ".txt" in faults else ""
    raise EventcapError(f"{root}: no annotations in it: a JSON, CSV, SRT or WebVTT file{tried}")


def _has_subsets(path: Path, read: _Read) -> bool:
    """As YouCook2's file has, or a spreadsheet with a split column."""
    try:
        return path.is_file() and read(path) != read_annotations(path, "validation")
    except EventcapError:
        return False


def _even_split(paths: Sequence[Path], read: _Read) -> SplitConfig:
    """With the seed that comes nearest to the share: in a small set, some draw no video at all."""
    ids = {bare_id(video.id) for path in paths for video in read(path) if video.events}
    if len(ids) < 3:
        raise EventcapError(
            f"{paths[0]}: {len(ids)} videos with timed sentences; a split needs at least 3"
        )
    wanted = max(1, round(VAL_SHARE * len(ids)))
    splits = (SplitConfig(val=VAL_SHARE, seed=seed) for seed in range(50))
    return min(splits, key=lambda split: _miss(sum(map(split.validates, ids)), wanted))


def _miss(drawn: int, wanted: int) -> tuple[bool, int]:
    return not drawn, abs(drawn - wanted)
