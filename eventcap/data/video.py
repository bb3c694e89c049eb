"""The types that every reader gives and every model takes. Times are seconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eventcap.segments import Spans, as_spans


@dataclass(frozen=True, slots=True)
class Event:
    start: float
    end: float
    sentence: str = ""


@dataclass(frozen=True, slots=True)
class Video:
    """`paragraph` holds the sentences in file order, and is all that weak recipes get."""

    id: str
    duration: float
    events: tuple[Event, ...] = ()
    paragraph: tuple[str, ...] = ()

    @property
    def spans(self) -> Spans:
        return as_spans([(event.start, event.end) for event in self.events])


@dataclass(frozen=True, slots=True)
class Proposals:
    """One video's candidate spans, best first."""

    spans: Spans
    scores: NDArray[np.float64]


def bare_id(video_id: str) -> str:
    """ActivityNet's files disagree on the `v_` before a YouTube id, so ids match without it."""
    # An 11-character YouTube id may itself start with "v_", so drop every leading one.
    while video_id.startswith("v_"):
        video_id = video_id[2:]
    return video_id
