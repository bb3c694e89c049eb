"""The captioner: a decoder for fluency, and a forecast of the reference's phrases for content.

It sees a span as two means, its own and the video's, so a sentence costs the same in any video.
"""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from eventcap.captioning.captioner import Captioner, CaptionerSpec, Segment
from eventcap.captioning.decoder import (
    CachedDecoder,
    TextDecoder,
    TransformerDecoding,
    WordEmbedding,
)
from eventcap.captioning.search import Decoding
from eventcap.core.config import Rate
from eventcap.core.progress import progress
from eventcap.data.store import Footage
from eventcap.data.video import Event
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout, Padded, Shape
from eventcap.segments import Spans, as_spans
from eventcap.story.consensus import ConsensusConfig, consensus_search
from eventcap.story.forecast import VIEWS, Forecast, ForecastConfig, describe
from eventcap.story.phrases import Phrases
from eventcap.story.timeline import GEOMETRY, Projection

SEGMENTS_A_BATCH = 64
ALTERNATIVES = 48


class TellerShape(Shape):
    components: PositiveInt
    width: PositiveInt
    input_dropout: Rate


class TellerSpec(CaptionerSpec):
    model: TellerShape
    consensus: ConsensusConfig | None  # without it, the likeliest sentence
    forecast: ForecastConfig
    examples: PositiveInt
    phrases: list[list[int]]
    full_stop: str


class Teller(Captioner):
    kind = "teller"
    spec_type = TellerSpec

    def __init__(self, spec: TellerSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        shape, width, words = spec.model, spec.model.width, len(self.vocabulary)
        self.projection = Projection(inputs, shape.components)
        self.phrases = Phrases(spec.phrases, words)
        sizes = self.projection.width, len(self.phrases), spec.search.max_tokens
        self.forecast = Forecast(spec.forecast, spec.examples, *sizes)
        self.input_dropout = Dropout(shape.input_dropout)
        self.widths = [self.projection.width] * VIEWS + [GEOMETRY]
        self.entries = nn.ModuleList(nn.Linear(size, width) for size in self.widths)
        self.decoder = TextDecoder(WordEmbedding(words, width), width, [width], shape)
        self.generator = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, words))

    def sources(self, segments: Sequence[Segment]) -> list[Padded]:
        timelines = {view: self.projection.timeline(view) for view in {s.view for s in segments}}
        return [Padded.of([describe(timelines[view], as_spans(span)) for view, span in segments])]

    def identity(self, segment: Segment) -> Any:
        return tuple(segment.span)

    def encode(self, described: Tensor) -> Padded:
        """The decoder's memory: a row for each view of the span."""
        *views, place = described.split(self.widths, dim=-1)
        parts = zip(self.entries, [*map(self.input_dropout, views), place], strict=True)
        memory = torch.cat([entry(view) for entry, view in parts], dim=1)
        return Padded(memory, memory.new_ones(memory.shape[:2], dtype=torch.bool))

    def states(self, sources: list[Padded], tokens: Tensor) -> Tensor:
        return self.decoder(tokens, [self.encode(sources[0].values)])

    def start(self, sources: list[Padded]) -> Decoding:
        memory = self.encode(sources[0].values)
        return TransformerDecoding([CachedDecoder(self.decoder, [memory])], self.generator)

    @torch.inference_mode()
    def sentences(self, segments: Sequence[Segment], best: int = 1) -> list[list[str]]:
        config, stop = self.spec.consensus, self.spec.full_stop
        if config is None:
            return [[s + stop for s in own] for own in super().sentences(segments, best)]
        found = []
        for first in progress(range(0, len(segments), SEGMENTS_A_BATCH), "captioning"):
            sources = [self.sources(segments[first : first + SEGMENTS_A_BATCH])[0].to(self.device)]
            decoding, expected = self.start(sources), self.forecast(sources[0].values[:, 0])
            ids = consensus_search(decoding, expected, self.phrases, self.spec.search, config, best)
            found += [[self.vocabulary.decode(tokens) + stop for tokens in own] for own in ids]
        return found

    def narrate(self, footage: Sequence[Footage], spans: Sequence[Spans]) -> list[list[Event]]:
        """One search gives every span many sentences; each takes its best that is still untold."""
        if self.spec.consensus is None:
            return super().narrate(footage, spans)
        views = zip(map(self.inputs.view, footage), spans, strict=True)
        segments = [Segment(view, span) for view, own in views for span in own.tolist()]
        choices = iter(self.sentences(segments, ALTERNATIVES))
        stories = []
        for own in spans:
            told: dict[str, Event] = {}
            for start, end in own.tolist():
                if fresh := [sentence for sentence in next(choices) if sentence not in told]:
                    told[fresh[0]] = Event(start, end, fresh[0])
            stories.append(list(told.values()))
        return stories
