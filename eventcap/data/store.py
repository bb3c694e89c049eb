"""The feature store: one memory-mapped array a stream, with each row's time and what made it.

STORE/STREAM/rows.f32      all videos' rows, little-endian float32
STORE/STREAM/index.json    format version, digest, and each video's rows and stride
STORE/STREAM/source/       source.json and whatever else it takes to make such rows again
STORE/speech.json          timed text, if the data has any
"""

import hashlib
import mmap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from safetensors.numpy import load_file, save_file

from eventcap.core.config import Config, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, write_json
from eventcap.data.annotations import read_annotations
from eventcap.data.video import Event, Video, bare_id

FORMAT = 1
SPEECH = "speech"
_RESIDENT_BYTES = 2**27  # of a stream

Rows = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Track:
    """One stream of one video. Row i starts at i * stride seconds."""

    rows: Rows
    stride: float

    @property
    def times(self) -> NDArray[np.float64]:
        return np.arange(len(self.rows), dtype=np.float64) * self.stride


@dataclass(frozen=True, slots=True)
class Footage:
    """All that a model may see of a video."""

    id: str
    duration: float
    tracks: Mapping[str, Track]
    speech: tuple[Event, ...] = ()


class Source(Config):
    """What made a stream. Rows can stand in for each other only within one `family`."""

    family: str
    width: PositiveInt
    settings: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Source":
        path = folder / "source.json"
        return validate(cls, read_json(path), path)


class Stream(Mapping[str, Track]):
    """A stream's tracks by video id. Rows are raw: models apply `normalization` themselves."""

    def __init__(self, folder: Path) -> None:
        index = read_json(folder / "index.json")
        if index.get("format") != FORMAT:
            raise EventcapError(
                f"{folder}: feature store format {index.get('format')}, but this release reads "
                f"format {FORMAT}; upgrade eventcap"
            )
        self.folder = folder
        self.source = Source.read(folder / "source")
        self._ids = list(index["videos"])
        self._places = {bare_id(key): place for key, place in index["videos"].items()}
        shape = (sum(count for _, count, _ in self._places.values()), self.source.width)
        path = folder / "rows.f32"
        if path.stat().st_size != 4 * shape[0] * shape[1]:
            raise EventcapError(f"{path}: not the size that its index gives; build it again")
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._rows = np.frombuffer(self._map, "<f4").reshape(shape)
        self._lent: dict[str, Track] = {}
        self._lent_bytes = 0

    def __getitem__(self, video_id: str) -> Track:
        if video_id not in self._lent:
            first, count, stride = self._places[bare_id(video_id)]
            if self._lent_bytes > _RESIDENT_BYTES:
                # Or a pass over the set would leave all of it in this process's memory. Rows that
                # are still in use come back from the system's cache.
                self._map.madvise(mmap.MADV_DONTNEED)
                self._lent, self._lent_bytes = {}, 0
            self._lent[video_id] = Track(self._rows[first : first + count], stride)
            self._lent_bytes += self._lent[video_id].rows.nbytes
        return self._lent[video_id]

    def __contains__(self, video_id: object) -> bool:
        return bare_id(str(video_id)) in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def normalization(self) -> tuple[Rows, Rows] | None:
        """The training rows' mean and standard deviation, if the stream is to be standardised."""
        path = self.folder / "normalization.safetensors"
        if not path.exists():
            return None
        moments = load_file(path)
        return moments["mean"], moments["std"]


def write_stream(
    folder: Path,
    source: Source,
    tracks: Iterable[tuple[str, Track]],
    normalize_on: Collection[str] = (),
) -> None:
    """Write a stream in constant memory, with the moments of the videos in `normalize_on`."""
    write_json(folder / "source" / "source.json", source.model_dump(mode="json"))
    fitted_ids = {bare_id(video_id) for video_id in normalize_on}
    places, written, digest = {}, 0, hashlib.sha256()
    fitted, total, squares = 0, np.zeros(source.width), np.zeros(source.width)
    with (folder / "rows.f32").open("wb") as file:
        for video_id, track in tracks:
            rows = np.ascontiguousarray(track.rows, "<f4")
            if rows.shape[1:] != (source.width,) or not len(rows):
                raise EventcapError(
                    f"{video_id}: {folder.name} has shape {rows.shape}, not (rows, {source.width})"
                )
            file.write(rows.data)
            digest.update(rows.data)
            places[video_id] = [written, len(rows), float(track.stride)]
            written += len(rows)
            if bare_id(video_id) in fitted_ids:
                fitted += len(rows)
                total += rows.sum(axis=0, dtype=np.float64)
                squares += np.einsum("ij,ij->j", rows, rows, dtype=np.float64)
    if not places:
        raise EventcapError(f"{folder.name}: no video has features")
    if fitted:
        mean = total / fitted
        std = np.sqrt(np.maximum(squares / fitted - mean**2, 0))
        # A channel that is nearly dead in training would otherwise explode on other videos.
        std = np.maximum(std, 0.1 * std.mean() or 1.0)
        moments = {"mean": mean.astype(np.float32), "std": std.astype(np.float32)}
        save_file(moments, folder / "normalization.safetensors")
    index = {"format": FORMAT, "digest": digest.hexdigest(), "videos": places}
    write_json(folder / "index.json", index, indent=None)


class FeatureStore:
    """The streams of one data set."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.streams = {p.parent.name: Stream(p.parent) for p in sorted(root.glob("*/index.json"))}
        if not self.streams:
            raise EventcapError(f"{root}: not a feature store (no STREAM/index.json in it)")

    def stream(self, name: str) -> Stream:
        if name not in self.streams:
            raise EventcapError(f"{self.root}: no stream {name}; it has {', '.join(self.streams)}")
        return self.streams[name]

    def __contains__(self, video_id: str) -> bool:
        return all(video_id in stream for stream in self.streams.values())

    @cached_property
    def speech(self) -> dict[str, tuple[Event, ...]]:
        path = self.root / f"{SPEECH}.json"
        return {bare_id(v.id): v.events for v in read_annotations(path)} if path.exists() else {}

    def footage(self, video: Video) -> Footage:
        if video.id not in self:
            raise EventcapError(f"{self.root}: no features for the video {video.id}")
        tracks = _StoredTracks(self.streams, video.id)
        return Footage(video.id, video.duration, tracks, self.speech.get(bare_id(video.id), ()))


class _StoredTracks(Mapping[str, Track]):
    """Asks the stream at each use, so that the stream knows how much has been read."""

    def __init__(self, streams: Mapping[str, Stream], video_id: str) -> None:
        self._streams, self._id = streams, video_id

    def __getitem__(self, name: str) -> Track:
        return self._streams[name][self._id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._streams)

    def __len__(self) -> int:
        return len(self._streams)
