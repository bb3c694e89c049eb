"""What every proposal model does, and how a few events are chosen from many proposals."""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import PositiveInt

from eventcap.core.config import Config, Share
from eventcap.data.store import Footage
from eventcap.data.video import Proposals
from eventcap.modeling.part import Part
from eventcap.segments import Spans, nms

Labelled = tuple[Footage, Spans]  # a video, and where its events are


def distinct_timelines(labelled: Iterable[Labelled]) -> list[Labelled]:
    """Further annotation files mostly retell the same spans, which are then one example."""
    return list({(video.id, spans.tobytes()): (video, spans) for video, spans in labelled}.values())


class SelectionConfig(Config):
    max_overlap: Share  # of the shorter of two events
    min_score: Share  # as a share of the video's best
    max_events: PositiveInt


def select_events(proposals: Proposals, config: SelectionConfig) -> Spans:
    """A few confident spans that hardly overlap, in order of time."""
    confident = proposals.scores >= config.min_score * proposals.scores.max(initial=0)
    spans, scores = proposals.spans[confident], proposals.scores[confident]
    chosen = spans[nms(spans, scores, config.max_overlap)[: config.max_events]]
    return chosen[np.lexsort(chosen.T[::-1])]


class ProposerSpec(Config):
    selection: SelectionConfig


class Proposer(Part):
    def propose(self, footage: Sequence[Footage]) -> list[Proposals]:
        """Each video's top proposals, which the papers' tables score."""
        raise NotImplementedError

    def find_events(self, footage: Sequence[Footage]) -> list[Spans]:
        """Each video's selected events, which people read."""
        return [select_events(found, self.spec.selection) for found in self.propose(footage)]
