"""Video files in, rows out: one decoding pass feeds all streams while their networks run.

Threads share out whole batches, not the arithmetic inside one. That keeps every core busy on
small networks too, and the rows do not depend on how many cores there are.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Semaphore
from typing import Any, TypeVar

import av
import numpy as np
import torch
from PIL import Image, ImageOps

from eventcap.core.errors import EventcapError
from eventcap.data.store import Footage, Rows, Track
from eventcap.features.backbone import Backbone
from eventcap.features.decoding import Picture, Scaler, open_video
from eventcap.features.pca import Pca
from eventcap.features.sources import load_backbone, read_settings
from eventcap.features.windows import Batch, Framing, Windows

T = TypeVar("T")

Job = tuple[Path, Sequence[str]]  # a video, and the streams wanted of it
Outcome = Footage | EventcapError
Submit = Callable[..., Future[Rows]]


class Extractor:
    def __init__(
        self, backbones: Mapping[str, Backbone], projections: Mapping[str, Pca] | None = None
    ) -> None:
        self.backbones, self.projections = backbones, projections or {}

    @classmethod
    def from_sources(cls, folders: Mapping[str, Path]) -> "Extractor":
        """Make rows as a store's streams were made, from their `source/` folders by name."""
        streams = {name: read_settings(folder) for name, folder in folders.items()}
        return cls(
            {name: load_backbone(stream, folders[name]) for name, stream in streams.items()},
            {name: Pca.load(folders[name]) for name, stream in streams.items() if stream.pca},
        )

    def footage(self, path: Path) -> Footage:
        """All streams of a video, whose id is the file's name without its suffix."""
        (outcome,) = self.footages([path])
        if isinstance(outcome, EventcapError):
            raise outcome
        return outcome

    def footages(self, paths: Iterable[Path]) -> Iterator[Outcome]:
        """For each video in order, its footage or the error that says why it has none."""
        return self.run((path, list(self.backbones)) for path in paths)

    def run(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        # Two videos at least, so that one is being decoded while the other's last batch runs.
        decoders = max(2, min(_cores(), 8))
        with _network_threads() as submit, _threads(decoders) as pool:
            futures = (pool.submit(self._outcome, *job, submit) for job in jobs)
            yield from _in_order(futures, 2 * decoders)

    def embed_images(self, stream: str, paths: Sequence[Path]) -> Rows:
        """A row for each image file, as an image stream gives for a frame that shows it."""
        backbone = self.backbones[stream]
        if backbone.sampling.window != 1:
            raise EventcapError(f"the stream {stream} reads clips; images need an image stream")

        def embed(chunk: Sequence[Path]) -> Rows:
            pictures = [_read_image(path, backbone.framing) for path in chunk]
            return backbone(Batch(pictures, np.arange(len(chunk))[:, None]))

        size = backbone.rows_per_batch
        with _network_threads() as submit:
            batches = (submit(embed, paths[i : i + size]) for i in range(0, len(paths), size))
            return self._joined(stream, _in_order(batches, 4 * _cores()))

    def _outcome(self, path: Path, streams: Sequence[str], submit: Submit) -> Outcome:
        try:
            return self._extract(path, streams, submit)
        except EventcapError as error:
            return error

    def _extract(self, path: Path, streams: Sequence[str], submit: Submit) -> Footage:
        backbones = {name: self.backbones[name] for name in streams}
        rows: dict[str, list[Future[Rows]]] = {name: [] for name in streams}
        with open_video(path) as video:
            windows = {
                name: Windows(backbone.sampling, backbone.rows_per_batch, video.rate)
                for name, backbone in backbones.items()
            }
            for frame, until in video.frames():
                pictures: dict[Framing, Picture] = {}
                for name, backbone in backbones.items():
                    if windows[name].wants(until):
                        if backbone.framing not in pictures:
                            pictures[backbone.framing] = backbone.framing.apply(frame, video.scaler)
                        batches = windows[name].add(pictures[backbone.framing], until)
                        rows[name] += map(partial(submit, backbone), batches)
            for name, backbone in backbones.items():
                batches = windows[name].finish(backbone.framing.apply(frame, video.scaler))
                rows[name] += map(partial(submit, backbone), batches)
        tracks = {
            name: Track(
                self._joined(name, map(Future.result, futures)), windows[name].stride_seconds
            )
            for name, futures in rows.items()
        }
        return Footage(path.stem, video.duration, tracks)

    def _joined(self, stream: str, batches: Iterable[Rows]) -> Rows:
        rows = np.concatenate(list(batches))
        return self.projections[stream](rows) if stream in self.projections else rows


def _read_image(path: Path, framing: Framing) -> Picture:
    try:
        with Image.open(path, formats=["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF"]) as image:
            picture = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise EventcapError(f"{path}: not a readable image: {error}") from None
    return framing.apply(av.VideoFrame.from_ndarray(picture, "rgb24"), Scaler())


def _in_order(futures: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    started: deque[Future[T]] = deque()
    for future in futures:
        started.append(future)
        if len(started) >= ahead:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()


def _cores() -> int:
    return torch.get_num_threads() if not torch.cuda.is_available() else min(os.cpu_count() or 1, 4)


@contextmanager
def _threads(
    count: int, initializer: Callable[[], None] | None = None
) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count, initializer=initializer)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _network_threads() -> Iterator[Submit]:
    """Yield a `submit` that blocks while enough batches wait, which bounds memory."""
    torch_threads, workers = torch.get_num_threads(), _cores()
    room = Semaphore(2 * workers)

    def compute_alone() -> None:
        torch.get_num_threads()  # a thread's first call into torch resets its count
        torch.set_num_threads(1)

    def submit(work: Callable[..., Rows], *arguments: Any) -> Future[Rows]:
        room.acquire()
        try:
            future = pool.submit(work, *arguments)
        except RuntimeError:  # interrupted: let the other decoders find that out too
            room.release()
            raise
        future.add_done_callback(lambda _: room.release())
        return future

    try:
        with _threads(workers, compute_alone) as pool:
            yield submit
    finally:
        torch.set_num_threads(torch_threads)
