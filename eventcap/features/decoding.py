"""Video files as timed frames. Time 0 is the first frame; pictures are as players show them."""

import errno
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from eventcap.core.errors import EventcapError
from eventcap.core.limits import MAX_PIXELS, MAX_SECONDS

# Containers round timestamps, Matroska to the millisecond.
TIME_TOLERANCE = 1e-3

# Only containers that hold their own pictures, and no protocol by which one could open more.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg",
    "protocol_whitelist": "none",
}
_THREADED_PIXELS = 640 * 360  # below this, starting the decoder's threads costs more than it saves
_SEEK_SECONDS = 10

Picture = NDArray[np.uint8]  # (height, width, RGB)


class Scaler:
    """Frames as upright RGB pictures, through FFmpeg's scaler."""

    def __init__(self, pixel_aspect: float = 1.0, matrix: Sequence[int] = (1, 0, 0, 1)) -> None:
        a, b, c, d = matrix
        self._turned = abs(b) > abs(a)
        across, down = (c, b) if self._turned else (a, d)
        self._steps = (-1 if down < 0 else 1, -1 if across < 0 else 1)
        self._pixel_aspect = pixel_aspect
        self._converter = VideoReformatter()
        self._resizers: dict[tuple[int, int, str], VideoReformatter] = defaultdict(VideoReformatter)

    def shown_size(self, frame: av.VideoFrame) -> tuple[float, float]:
        width = frame.width * self._pixel_aspect
        return (frame.height, width) if self._turned else (width, frame.height)

    def stored_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        return (frame.height, frame.width) if self._turned else (frame.width, frame.height)

    def scale(self, frame: av.VideoFrame, width: int, height: int, interpolation: str) -> Picture:
        if self._turned:
            width, height = height, width
        # Scaling before conversion is cheaper, but smears colour: rows then differ from a still's.
        scaled = self._converter.reformat(frame, format="rgb24", threads=1)
        if (width, height) != (frame.width, frame.height):
            scaled = self._resizers[width, height, interpolation].reformat(
                scaled, width, height, interpolation=interpolation, threads=1
            )
        picture = np.asarray(scaled.to_ndarray(), np.uint8)
        upright = picture.swapaxes(0, 1) if self._turned else picture
        return upright[:: self._steps[0], :: self._steps[1]]


class VideoFile:
    """An open video: see `open_video`."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams or streams[0].codec_context is None:
            raise EventcapError(f"{path}: holds no video stream that can be decoded")
        self.path, self.container, self.stream = path, container, streams[0]
        codec = self.stream.codec_context
        if codec.width * codec.height > MAX_PIXELS:
            raise EventcapError(f"{path}: {codec.width}x{codec.height} is over the limit of 8192²")
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        codec.thread_type = "AUTO"
        codec.thread_count = 0 if codec.width * codec.height >= _THREADED_PIXELS else 1
        self.rate = float(self.stream.average_rate or self.stream.guessed_rate or 25)
        self._tick = float(self.stream.time_base or 0)
        self._origin: int | None = None
        self.scaler = Scaler()
        self.duration = self._measure()
        if self.duration > MAX_SECONDS:
            raise EventcapError(f"{path}: longer than the limit of {MAX_SECONDS // 3600} hours")

    def _measure(self) -> float:
        if self.stream.duration:
            # Of a cut AVI file, FFmpeg gives the length that is left, and the frames it once had.
            ticks = self.stream.frames if self.container.format.name == "avi" else 0
            return max(self.stream.duration, ticks) * self._tick
        # Matroska gives only the length of its longest stream, and a live recording none.
        first, last, file_end = np.inf, 0.0, 0.0
        for packet in self.container.demux():
            if packet.pts is not None and packet.time_base is not None:
                start = float(packet.pts * packet.time_base)
                length = float((packet.duration or 0) * packet.time_base)
                file_end = max(file_end, start + length)
                if packet.stream is self.stream:
                    first, last = min(first, start), max(last, start + (length or 1 / self.rate))
        if last <= first:
            raise EventcapError(f"{self.path}: holds no frames")
        self._require_whole(file_end, (self.container.duration or 0) / av.time_base)
        self.container.seek(0)
        return last - first

    def _require_whole(self, end: float, promised: float) -> None:
        if end < 0.98 * promised - 1:
            raise EventcapError(f"{self.path}: cut short: it ends at {end:.1f} s of {promised:.1f}")

    def frames(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Each frame, with the time until which it is on show."""
        # AVI has no presentation times: those that FFmpeg makes up are in decoding order.
        by_dts = self.container.format.name == "avi"
        shown, start = None, -1 / self.rate
        for frame in self.container.decode(self.stream):
            stamp = frame.dts if by_dts else frame.pts
            if self._origin is None:
                self._origin, self.scaler = stamp or 0, self._scaler_for(frame)
            if stamp is None:
                start += 1 / self.rate
            else:
                start = max(start, (stamp - self._origin) * self._tick)
            if start > self.duration * 2 + 60:
                raise EventcapError(f"{self.path}: a frame's time lies far past the video's end")
            if shown is not None:
                yield shown, start
            shown = frame
        if shown is None:
            raise EventcapError(f"{self.path}: holds no frames")
        end = start + (shown.duration * self._tick or 1 / self.rate)
        self._require_whole(end, self.duration)
        yield shown, min(end, max(self.duration, start + 1 / self.rate))

    def _scaler_for(self, frame: av.VideoFrame) -> Scaler:
        aspect = float(self.stream.sample_aspect_ratio or 1)
        display = frame.side_data.get("DISPLAYMATRIX")
        if display is None:
            return Scaler(aspect)
        return Scaler(aspect, np.frombuffer(bytes(display), np.int32)[[0, 1, 3, 4]].tolist())

    def frames_at(self, times: Sequence[float]) -> Iterator[av.VideoFrame]:
        """The frames on show at ascending `times`; past the end, the last."""
        indexed = self.container.format.name.startswith(("mov", "matroska"))
        frames = self.frames()
        frame, until = next(frames)
        for time in times:
            target = min(time, self.duration) - 1  # a keyframe may be shown after it is decoded
            if indexed and target > until + _SEEK_SECONDS:
                stamp = (self._origin or 0) + int(target / self._tick)
                self.container.seek(stamp, stream=self.stream)
                frames = self.frames()
            while until <= time + TIME_TOLERANCE and (following := next(frames, None)):
                frame, until = following
            yield frame


@contextmanager
def open_video(path: Path) -> Iterator[VideoFile]:
    """Whatever goes wrong with the file, here or in the block, is an error that names it."""
    if not path.is_file():
        raise EventcapError(f"{path}: no such file")
    if not path.stat().st_size:
        raise EventcapError(f"{path}: the file is empty")
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_OPTIONS) as container,
        ):
            yield VideoFile(path, container)
    except (av.FFmpegError, OSError) as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # of what the block writes
            raise
        raise EventcapError(f"{path}: not a readable video: {error.strerror}") from None


def probe(path: Path) -> float:
    """A video's duration in seconds."""
    with open_video(path) as video:
        return video.duration


def frames_at(path: Path, times: Sequence[float], max_side: int | None = None) -> list[Picture]:
    """The RGB pictures on show at `times`, shrunk to `max_side` pixels where they are larger."""
    pictures, ascending = {}, sorted(set(times))
    with open_video(path) as video:
        for time, frame in zip(ascending, video.frames_at(ascending), strict=True):
            size = video.scaler.shown_size(frame)
            factor = min(1, max_side / max(size)) if max_side else 1
            width, height = (max(1, round(side * factor)) for side in size)
            pictures[time] = video.scaler.scale(frame, width, height, "BICUBIC").copy()
    return [pictures[time] for time in times]
