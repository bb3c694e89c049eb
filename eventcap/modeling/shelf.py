"""Rows that are dear to make again and too many to hold in memory."""

import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eventcap.data.store import Rows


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
