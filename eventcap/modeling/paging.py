"""Keeping a large data set out of memory.

A page of a mapped file stays in a process's memory once it has been read, so a pass over a feature
store would end up holding all of it.
"""

import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from eventcap.data.store import Footage, Rows

VIDEOS_A_RELEASE = 64


def release(video: Footage) -> None:
    """Give back every page of the files that a video's rows are mapped from. They stay readable."""
    for track in video.tracks.values():
        owner: object = track.rows
        while isinstance(owner, np.ndarray) and not owner.flags.writeable:
            owner = owner.base
        if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def paged(footage: Iterable[Footage]) -> Iterator[Footage]:
    """The same videos, releasing what has been read of them now and then."""
    for number, video in enumerate(footage, 1):
        yield video
        if number % VIDEOS_A_RELEASE == 0:
            release(video)


class Shelf:
    """Numbered lists of rows in a nameless file, which goes when the shelf or the process does."""

    def __init__(self, folder: Path | None = None) -> None:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[int, tuple[int, list[tuple[int, ...]]]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def __setitem__(self, number: int, arrays: Sequence[Rows]) -> None:
        start = self._file.seek(0, 2)
        for rows in arrays:
            self._file.write(np.ascontiguousarray(rows, np.float32).data)
        self._places[number] = start, [rows.shape for rows in arrays]

    def __getitem__(self, number: int) -> list[Rows]:
        start, shapes = self._places[number]
        arrays = [np.empty(shape, np.float32) for shape in shapes]
        self._file.seek(start)
        for rows in arrays:
            self._file.readinto(rows.data)
        return arrays
