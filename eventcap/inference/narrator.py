"""A proposer with a captioner. Predictions, ablations and `caption` all come from `events`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from eventcap.bundle import TrainingData
from eventcap.captioning.captioner import Captioner
from eventcap.data.store import Footage
from eventcap.data.video import Event
from eventcap.inference.windows import Window, chain, shifted, tidy
from eventcap.proposals.proposer import Proposer
from eventcap.segments import Spans

# A video up to this many times the longest in training is read whole.
WHOLE_UP_TO = 1.5
WINDOWS_A_BATCH = 128


class Narrator:
    def __init__(self, proposer: Proposer, captioner: Captioner, trained_on: TrainingData) -> None:
        self.proposer, self.captioner, self.trained_on = proposer, captioner, trained_on
        self.streams = proposer.inputs.spec.streams | captioner.inputs.spec.streams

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
        known = self.trained_on
        if video.duration <= WHOLE_UP_TO * known.longest_seconds * sparseness:
            yield Window(0.0, video, self._find(video))
        else:
            yield from chain(video, known.usual_seconds * sparseness, self._find)

    def _find(self, video: Footage) -> Spans:
        # Alone: in a batch, the last bits of a video's times would depend on the other videos.
        return self.proposer.find_events([video])[0]
