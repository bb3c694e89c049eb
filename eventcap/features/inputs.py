"""Where a data set's videos, features and subtitles lie."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from eventcap.core.errors import EventcapError, printable, some
from eventcap.core.files import leaves_folder, list_files
from eventcap.data.video import VIDEO_SUFFIXES, as_typed, bare_id


def list_videos(folder: Path) -> list[Path]:
    return list_files(folder, VIDEO_SUFFIXES)


class VideoFolder:
    """Finds a video's file by its name, with or without the suffix and the folders above it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in list_videos(folder):
            inside = path.relative_to(folder)
            names = {path.stem, path.name, inside.as_posix(), inside.with_suffix("").as_posix()}
            for name in {bare_id(name) for name in names}:
                self._files[name].append(path)
        self._typed = {as_typed(name): name for name in self._files}

    def find(self, video_id: str) -> Path:
        name = bare_id(video_id)
        paths = self._files.get(name) or self._files.get(self._typed.get(as_typed(name), name))
        if not paths:
            raise EventcapError(f"{self.folder}: no video file named {printable(video_id)}")
        if len(paths) > 1:
            names = [str(path.relative_to(self.folder)) for path in paths]
            raise EventcapError(f"{self.folder}: {video_id} could be any of {some(names)}")
        return paths[0]


def spellings(pattern: str, video_id: str) -> Iterator[str]:
    """`pattern` filled with the id as written, then without and with `v_`."""
    for name in dict.fromkeys([video_id, bare_id(video_id), f"v_{bare_id(video_id)}"]):
        if leaves_folder(name):
            raise EventcapError(f"the video id {video_id!r} would name a file outside its folder")
        yield pattern.replace("{id}", name)


def find_file(root: Path, patterns: list[str], video_id: str) -> Path | None:
    paths = [root / name for pattern in patterns for name in spellings(pattern, video_id)]
    # Path.is_file raises for a name that is too long to exist.
    return next(filter(os.path.isfile, chain(paths, map(_look_alike, paths))), None)


def _look_alike(path: Path) -> Path:
    try:
        names = _typed_names(path.parent.absolute(), path.parent.stat().st_mtime_ns)
    except OSError:
        return path
    return names.get(as_typed(path.name), path)


@lru_cache(maxsize=64)
def _typed_names(folder: Path, _changed: int) -> dict[str, Path]:
    return {as_typed(path.name): path for path in folder.iterdir()}
