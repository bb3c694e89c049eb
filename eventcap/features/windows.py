"""From a video's frames to the batches that a network takes, in constant memory.

A batch never spans two videos and its size is fixed, so a row depends on its own video alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from eventcap.features.decoding import TIME_TOLERANCE, Picture, Scaler

MAX_ASPECT = 16


@dataclass(frozen=True)
class Framing:
    """Scale the short side (None: squash the whole picture), then take square crops."""

    short_side: int | None
    crop: int
    crops: int = 1
    interpolation: str = "BILINEAR"

    def resize(self, frame: av.VideoFrame, scaler: Scaler) -> Picture:
        width, height = map(int, self.size_for(scaler.shown_size(frame)))  # as transformers rounds
        return scaler.scale(frame, width, height, self.interpolation)

    def size_for(self, size: tuple[float, float]) -> list[float]:
        if not self.short_side:
            return [self.crop, self.crop]
        return [self.short_side * min(side / min(size), MAX_ASPECT) + 1e-6 for side in size]

    def apply(self, frame: av.VideoFrame, scaler: Scaler) -> Picture:
        """(crops, crop, crop, RGB)"""
        picture = self.resize(frame, scaler)
        height, width = picture.shape[:2]
        top, left = (height - self.crop) // 2, (width - self.crop) // 2
        if self.crops == 1:
            return picture[None, top : top + self.crop, left : left + self.crop]
        corners = [(top, i * left) if width > height else (i * top, left) for i in range(3)]
        return np.stack([picture[y : y + self.crop, x : x + self.crop] for y, x in corners])


@dataclass(frozen=True)
class Sampling:
    """Sample k is the frame on show at (k + phase) / fps. Row i starts at sample i * stride."""

    fps: float | None
    window: int = 1
    stride: int = 1
    phase: float = 0.0
    lookahead: int = 0  # samples past its window that a row needs, such as one for optical flow


@dataclass(frozen=True)
class Batch:
    """Overlapping windows share their pictures: `index` is (rows, window + lookahead)."""

    pictures: list[Picture]
    index: NDArray[np.int64]


class Windows:
    """Gathers one video's batches for one stream. An incomplete last window is dropped."""

    def __init__(self, sampling: Sampling, rows_per_batch: int, video_rate: float) -> None:
        self._sampling, self._rows_per_batch = sampling, rows_per_batch
        self._fps = sampling.fps or video_rate
        self._reach = sampling.window + sampling.lookahead
        self._pictures: dict[int, Picture] = {}
        self._samples = self._rows = 0
        self.stride_seconds = sampling.stride / self._fps

    def wants(self, until: float) -> bool:
        """Whether a frame on show until then is sampled."""
        return (self._samples + self._sampling.phase) / self._fps + TIME_TOLERANCE < until

    def add(self, picture: Picture, until: float) -> Iterator[Batch]:
        while self.wants(until):
            if self._samples % self._sampling.stride < self._reach:
                self._pictures[self._samples] = picture
            self._samples += 1
            if self._whole_rows(self._reach) - self._rows == self._rows_per_batch:
                yield self._take(self._rows_per_batch)

    def finish(self, last: Picture) -> Iterator[Batch]:
        """The rows left. The last picture fills up a video shorter than one window."""
        total = max(self._whole_rows(self._sampling.window), 1)
        for sample in range(self._samples, (total - 1) * self._sampling.stride + self._reach):
            self._pictures[sample] = last
        while self._rows < total:
            yield self._take(min(total - self._rows, self._rows_per_batch))

    def _whole_rows(self, length: int) -> int:
        return (self._samples - length) // self._sampling.stride + 1

    def _take(self, rows: int) -> Batch:
        starts = (self._rows + np.arange(rows)) * self._sampling.stride
        samples, index = np.unique(starts[:, None] + np.arange(self._reach), return_inverse=True)
        batch = Batch([self._pictures[sample] for sample in samples], index.reshape(rows, -1))
        self._rows += rows
        needed = self._rows * self._sampling.stride
        self._pictures = {k: picture for k, picture in self._pictures.items() if k >= needed}
        return batch
