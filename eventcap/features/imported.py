"""Features that something else made: a .npy or .csv file a video, or HDF5 files of many."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from eventcap.core.errors import EventcapError, printable, some
from eventcap.data.arrays import NpyFile, read_csv_rows
from eventcap.data.store import Source, Track
from eventcap.data.video import Video, leeway
from eventcap.features.config import ImportedStream
from eventcap.features.inputs import find_file, spellings

MAX_ROWS_PER_SECOND = 240
MAX_FIXED_ROWS = 1000  # some sets give every video, however short, the same number of rows


class ImportedFeatures:
    """Reads and checks one stream's files. Close it, or use it in a `with` block."""

    def __init__(self, root: Path, stream: ImportedStream) -> None:
        self.root, self.stream = root, stream
        family = stream.family + (f", pooled by {stream.pool}" if stream.pool > 1 else "")
        self.source = Source(family=family, width=stream.width, settings={"kind": "imported"})
        self._archives: dict[Path, Any] = {}
        self._headers: dict[str, NpyFile] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._archives:
            self._archives.popitem()[1].close()

    def find(self, video_id: str) -> tuple[Path, str | None]:
        """The file that holds a video's rows and, in an HDF5 file, the array's name."""
        patterns, dataset = self.stream.patterns, self.stream.dataset
        found = [path for p in patterns if (path := find_file(self.root, [p], video_id))]
        if not found:
            expected = self.root / next(spellings(patterns[0], video_id))
            raise EventcapError(f"{printable(str(expected), 500)}: no such file")
        if dataset is None:
            return found[0], None
        for path in found:
            for name in spellings(dataset, video_id):
                try:
                    if name in self._archive(path):
                        return path, name
                except (OSError, RuntimeError, KeyError, ValueError) as error:
                    raise EventcapError(f"{path}: damaged HDF5 ({error})") from None
        raise EventcapError(f"{found[0]}: holds no {next(spellings(dataset, video_id))}")

    def count(self, video_id: str) -> int:
        """A video's row count. Like `check`, it reads values only from CSV."""
        with self._opened(video_id) as (array, _):
            return int(array.shape[0])

    def check(self, video: Video) -> int:
        """A video's row count, if it fits the duration."""
        with self._opened(video.id) as (array, where):
            self._check_length(array.shape[0], video, where)
            return int(array.shape[0])

    def track(self, video: Video) -> Track:
        with self._opened(video.id) as (array, where), np.errstate(over="ignore"):
            self._check_length(array.shape[0], video, where)
            rows = np.asarray(array).astype(np.float32, copy=False)
        if not np.isfinite(rows).all():
            row = np.isfinite(rows).all(axis=1).argmin()
            raise EventcapError(f"{where}: row {row} holds NaN or an infinite value")
        if not (rows[0].any() or rows.any()):
            raise EventcapError(f"{where}: holds only zeros, as a stand-in for a lost video does")
        return Track(rows, self.stream.stride or video.duration / len(rows))

    def pooled(self, track: Track, length: int) -> Track:
        """A track's first `length` rows, as a model is to see them."""
        rows, pool = track.rows[:length], self.stream.pool
        if pool > 1:
            rows = np.stack([rows[at : at + pool].mean(axis=0) for at in range(0, len(rows), pool)])
        return Track(rows, track.stride * pool)

    @contextmanager
    def _opened(self, video_id: str) -> Iterator[tuple[Any, str]]:
        """An array of the right form, and its name. Faults in reading it become errors."""
        known = self._headers.get(video_id)
        path, name = (known.path, None) if known else self.find(video_id)
        where = f"{path}: {name}" if name else str(path)
        try:
            if name:
                array = self._archive(path)[name]
            elif path.suffix.lower() == ".csv":
                array = read_csv_rows(path)
            else:
                array = self._headers[video_id] = known or NpyFile(path)
            self._check_form(array, where)
            yield array, where
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, MemoryError) as error:
            cause = " ".join(str(error).split(". ")[0].split())
            raise EventcapError(
                f"{where}: cut short, or not an array of numbers ({cause:.150})"
            ) from None

    def _archive(self, path: Path) -> Any:
        if path not in self._archives:
            import h5py

            try:
                self._archives[path] = h5py.File(path, "r", locking=False)
            except OSError as error:
                raise EventcapError(f"{path}: cut short, or not HDF5 ({error})") from None
        return self._archives[path]

    def _check_form(self, array: Any, where: str) -> None:
        width = self.stream.width
        if not hasattr(array, "shape"):
            raise EventcapError(f"{where}: a group, not an array; it holds {some(list(array))}")
        shape: tuple[int, ...] = array.shape or ()
        if array.dtype.kind not in "fiu":
            raise EventcapError(f"{where}: holds {array.dtype} values, not real numbers")
        if 0 in shape:
            raise EventcapError(f"{where}: holds no rows")
        if shape[1:] != (width,):
            hint = "; it looks transposed" if shape[:-1] == (width,) else ""
            raise EventcapError(f"{where}: has shape {shape}, not (rows, {width}){hint}")

    def _check_length(self, rows: int, video: Video, where: str) -> None:
        stride = self.stream.stride
        if stride is None:
            fits = rows <= max(MAX_ROWS_PER_SECOND * video.duration, MAX_FIXED_ROWS)
        else:
            fits = durations_agree(rows * stride, video.duration, 2 * stride)
        if not fits:
            spacing = f" {stride:g} s apart" if stride else ""
            raise EventcapError(
                f"{where}: {rows} rows{spacing} cannot fit a video of {video.duration:g} s"
            )


def durations_agree(found: float, annotated: float, slack: float = 0.0) -> bool:
    return abs(found - annotated) <= leeway(annotated) + slack


def common_lengths(
    video_id: str, lengths: Mapping[str, int], streams: Mapping[str, ImportedStream]
) -> dict[str, int]:
    """Streams of one stride are cut to one length: flow needs a frame more, so may lack a row."""
    common = {}
    for name, length in lengths.items():
        stride = streams[name].stride
        peers = [peer for peer in lengths if stride and streams[peer].stride == stride]
        shortest = min(peers or [name], key=lengths.__getitem__)
        common[name] = lengths[shortest]
        if length > common[name] + 1:
            raise EventcapError(
                f"{video_id}: {name} has {length} rows but {shortest}, of the same stride, "
                f"has {common[name]}"
            )
    return common
