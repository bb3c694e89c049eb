"""What every captioner does, whatever its network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from eventcap.captioning.search import Decoding, SearchConfig, search
from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.core.progress import progress
from eventcap.data.store import SPEECH, Footage
from eventcap.data.text import Vocabulary
from eventcap.data.video import Event
from eventcap.modeling.batching import sorted_batches
from eventcap.modeling.inputs import Inputs, View
from eventcap.modeling.layers import Padded
from eventcap.modeling.paging import paged, release
from eventcap.modeling.part import Part
from eventcap.segments import Spans

ROWS_A_BATCH = 4096
MAX_ALTERNATIVES = 16


class Segment(NamedTuple):
    view: View
    span: Sequence[float]

    @property
    def length(self) -> int:
        """How many rows, or cues of speech, it has of the first input."""
        first = self.view.place(self.span)[0]
        return len(first) + 1 if self.view.inputs.expressions[0] == SPEECH else first[1] - first[0]


class CaptionerSpec(Config):
    words: list[str]
    search: SearchConfig


class Captioner(Part):
    """A subclass gives `generator`, `states` and `start`."""

    generator: nn.Module

    def __init__(self, spec: CaptionerSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        if not spec.words:
            raise EventcapError("no training word occurs often enough; lower min_count")
        self.vocabulary = Vocabulary(spec.words)

    def sources(self, segments: Sequence[Segment]) -> list[Padded]:
        """What the network sees of a batch of segments: by default, each input within the span."""
        cuts = [segment.view.cut(segment.span) for segment in segments]
        return [Padded.of(sequences) for sequences in zip(*cuts, strict=True)]

    def identity(self, segment: Segment) -> Any:
        """Equal for segments of a video that have equal `sources`, which are then decoded once."""
        return segment.view.place(segment.span)

    def states(self, sources: list[Padded], tokens: Tensor) -> Tensor:
        """The generator's input (B,L,D) after each of `tokens` (B,L), with teacher forcing."""
        raise NotImplementedError

    def start(self, sources: list[Padded]) -> Decoding:
        raise NotImplementedError

    def caption(self, footage: Sequence[Footage], spans: Sequence[Spans]) -> list[list[Event]]:
        """The likeliest sentence for each span of each video, independently of the others."""
        distinct: dict[Any, Segment] = {}
        keys = []
        for number, (video, video_spans) in enumerate(zip(paged(footage), spans, strict=True)):
            view = self.inputs.view(video)
            segments = [Segment(view, span) for span in video_spans.tolist()]
            keys.append([(number, self.identity(segment)) for segment in segments])
            distinct.update(zip(keys[-1], segments, strict=True))
        found = dict(zip(distinct, self.sentences(list(distinct.values())), strict=True))
        return [
            [
                Event(start, end, found[key][0])
                for (start, end), key in zip(s.tolist(), k, strict=True)
            ]
            for s, k in zip(spans, keys, strict=True)
        ]

    def narrate(self, footage: Sequence[Footage], spans: Sequence[Spans]) -> list[list[Event]]:
        """As `caption`, but no video repeats a sentence: the later span takes its next best."""
        stories = self.caption(footage, spans)
        repeats = [
            (number, place)
            for number, story in enumerate(stories)
            for place, event in enumerate(story)
            if any(event.sentence == earlier.sentence for earlier in story[:place])
        ]
        views = {number: self.inputs.view(footage[number]) for number in dict(repeats)}
        # A narrow search settles nearly every repeat; the rest get a wide one, or are dropped.
        for count in (4, MAX_ALTERNATIVES):
            segments = [Segment(views[n], spans[n][place].tolist()) for n, place in repeats]
            choices, pending, repeats = self.sentences(segments, count), repeats, []
            for (number, place), sentences in zip(pending, choices, strict=True):
                story = stories[number]
                if fresh := [s for s in sentences if all(s != told.sentence for told in story)]:
                    story[place] = replace(story[place], sentence=fresh[0])
                else:
                    repeats.append((number, place))
        for number, place in reversed(repeats):
            del stories[number][place]
        return stories

    @torch.inference_mode()
    def sentences(self, segments: Sequence[Segment], best: int = 1) -> list[list[str]]:
        """Up to `best` sentences for each segment, likeliest first."""
        config = self.spec.search.model_copy(update={"beam": max(self.spec.search.beam, best)})
        lengths = [segment.length for segment in segments]
        batches = list(sorted_batches(lengths, ROWS_A_BATCH, max(1, 512 // config.beam)))
        sentences: list[list[str]] = [[] for _ in segments]
        for batch in progress(batches, "captioning"):
            sources = [x.to(self.device) for x in self.sources([segments[i] for i in batch])]
            release(segments[batch[0]].view.footage)
            found = search(self.start(sources), len(batch), config, self.device, best)
            for index, hypotheses in zip(batch, found, strict=True):
                sentences[index] = [self.vocabulary.decode(h.tokens) for h in hypotheses]
        return sentences
