"""Zero-shot captioning: cut a video where its pictures change, and describe each piece."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor

from eventcap.core.errors import EventcapError
from eventcap.core.progress import progress
from eventcap.data.store import Track
from eventcap.data.video import Event
from eventcap.features import sources
from eventcap.features.config import SEED, ImageStream
from eventcap.features.decoding import open_video
from eventcap.features.extractor import Extractor
from eventcap.inference.items import Item, OnError
from eventcap.inference.windows import tidy
from eventcap.segments import Spans
from eventcap.zero_shot.change_points import change_points
from eventcap.zero_shot.config import ZeroShotConfig
from eventcap.zero_shot.vlm import Vlm

EVENTS_A_BATCH = 16
VIDEOS_A_BATCH = 8
_FRAMES = "frames"

Seen = list[Tensor]  # an event's frames, as the language model takes them


class ZeroShotModel:
    def __init__(self, config: ZeroShotConfig) -> None:
        if config.backbone.startswith(SEED):
            raise EventcapError(f"{config.backbone}: zero-shot needs a pretrained backbone")
        self.config, self.vlm = config, Vlm(config)
        stream = ImageStream(
            kind="image",
            weights=config.backbone,
            fps=config.fps,
            precision=config.precision,
            normalize=False,
        )
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            saved = sources.save_weights(stream, Path(scratch))
            self._extractor = Extractor({_FRAMES: sources.load_backbone(saved, Path(scratch))})

    def run(self, items: Iterable[Item], on_error: OnError) -> Iterator[Item]:
        """Each item with its selected events."""
        waiting = iter(items)
        while batch := list(islice(waiting, VIDEOS_A_BATCH)):
            ready: list[tuple[Item, Spans, list[Seen]]] = []
            files = [item.path for item in batch if item.path]
            for item, file, spans in zip(batch, files, self.find_events(files), strict=True):
                try:
                    if isinstance(spans, EventcapError):
                        raise spans
                    ready.append((item, spans, self._see(file, spans)))
                except EventcapError as error:
                    on_error(error)
            sentences = self._say(event for *_, seen in ready for event in seen)
            for item, spans, _ in ready:
                yield replace(item, events=tuple(tidy(_events(spans, sentences))))

    def find_events(self, files: Sequence[Path]) -> list[Spans | EventcapError]:
        """For each video, spans that cover it end to end, or why it cannot be read."""
        return [
            video
            if isinstance(video, EventcapError)
            else self._cut(video.tracks[_FRAMES], video.duration)
            for video in progress(self._extractor.footages(files), "finding events", len(files))
        ]

    def caption(self, files: Sequence[Path], spans: Sequence[Spans]) -> list[list[Event]]:
        """A sentence for each span of each video. Equal spans are described once."""
        distinct = [np.unique(each, axis=0, return_inverse=True) for each in spans]
        pairs = zip(files, distinct, strict=True)
        sentences = self._say(seen for file, (each, _) in pairs for seen in self._see(file, each))
        stories = [(_events(each, sentences), places) for each, places in distinct]
        return [[events[place] for place in places.ravel()] for events, places in stories]

    def _cut(self, track: Track, duration: float) -> Spans:
        config, stride = self.config, track.stride
        rows = track.rows / np.linalg.norm(track.rows, axis=1, keepdims=True).clip(1e-12)
        shortest = max(1, round(config.shortest_seconds / stride))
        longest = round(config.longest_seconds / stride)
        cuts = change_points(rows, config.penalty / stride, shortest, longest)
        edges = np.round([*np.multiply(cuts[:-1], stride), duration], 2)
        return np.stack([edges[:-1], edges[1:]], axis=1)

    def _see(self, file: Path, spans: Spans) -> list[Seen]:
        shares = (np.arange(self.config.frames) + 0.5) / self.config.frames
        times = (spans[:, :1] + (spans[:, 1:] - spans[:, :1]) * shares).tolist()
        ascending = sorted({time for event in times for time in event})
        with open_video(file) as video:
            frames = progress(video.frames_at(ascending), "watching", len(ascending))
            seen = [self.vlm.see(self.vlm.framing.apply(frame, video.scaler)) for frame in frames]
        at = dict(zip(ascending, seen, strict=True))
        return [[at[time] for time in event] for event in times]

    def _say(self, events: Iterator[Seen]) -> Iterator[str]:
        while batch := list(islice(events, EVENTS_A_BATCH)):
            yield from self.vlm.say(batch)


def _events(spans: Spans, sentences: Iterator[str]) -> list[Event]:
    return [Event(start, end, next(sentences)) for start, end in spans.tolist()]
