"""A loaded bundle. The pipeline's predictions and `eventcap caption` both come from `events`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from eventcap.bundle import read_manifest
from eventcap.captioning.captioner import Captioner
from eventcap.captioning.kinds import load_captioner
from eventcap.data.store import FeatureStore, Footage, Source
from eventcap.data.video import Event
from eventcap.inference.windows import Window, chain, shifted, tidy
from eventcap.proposals.kinds import load_proposer
from eventcap.segments import Spans

# A video up to this many times the longest in training is read whole.
WHOLE_UP_TO = 1.5
WINDOWS_A_BATCH = 128


class TrainedModel:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        self.proposer = load_proposer(folder / self.manifest.proposer)
        self.captioner: Captioner
        if self.manifest.captioner == self.manifest.proposer and isinstance(
            self.proposer, Captioner
        ):
            self.captioner = self.proposer
        else:
            self.captioner = load_captioner(folder / self.manifest.captioner)
        self.streams = self.proposer.inputs.spec.streams | self.captioner.inputs.spec.streams

    def require(self, name: str, source: Source, where: object) -> None:
        for part in (self.proposer, self.captioner):
            if name in part.inputs.spec.streams:
                part.inputs.require(name, source, where)

    def open_store(self, root: Path) -> FeatureStore:
        """The store at `root`, if its features are those that the model was trained on."""
        store = FeatureStore(root)
        for name in self.streams:
            self.require(name, store.stream(name).source, root)
        return store

    def events(self, videos: Sequence[Footage]) -> list[list[Event]]:
        """Each video's selected events: a few distinct ones, in order."""
        windows = ((n, window) for n, video in enumerate(videos) for window in self.windows(video))
        stories: list[list[Event]] = [[] for _ in videos]
        while batch := list(islice(windows, WINDOWS_A_BATCH)):
            told = self.captioner.narrate(
                [w.footage for _, w in batch], [w.spans for _, w in batch]
            )
            for (number, window), events in zip(batch, told, strict=True):
                stories[number] += [shifted(event, window.offset) for event in events]
        return [tidy(story) for story in stories]

    def windows(self, video: Footage) -> Iterator[Window]:
        """A video whole, or in pieces if it is long, with the spans selected in each."""
        tracks = {name: video.tracks[name] for name in self.streams}
        # Annotations give durations to a hundredth of a second, and a decoder more finely.
        video = replace(video, duration=max(round(video.duration, 2), 0.01), tracks=tracks)
        # Rows further apart than in training, as when every video has 32, need longer windows.
        sparseness = max(1, min(tracks[name].stride / s.stride for name, s in self.streams.items()))
        known = self.manifest.trained_on
        if video.duration <= WHOLE_UP_TO * known.longest_seconds * sparseness:
            yield Window(0.0, video, self._find(video))
        else:
            yield from chain(video, known.usual_seconds * sparseness, self._find)

    def _find(self, video: Footage) -> Spans:
        # Alone: in a batch, the last bits of a video's times would depend on the other videos.
        return self.proposer.find_events([video])[0]
