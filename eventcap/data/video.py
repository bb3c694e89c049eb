"""The types that every reader gives and every model takes. Times are seconds."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from eventcap.data.tidy import tidied
from eventcap.segments import Spans, as_spans

VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .m2ts .flv .wmv .ogv .3gp".split()  # noqa: SIM905
)
UNMEASURED = 0.0  # the duration of a video whose annotations give none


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


def leeway(duration: float) -> float:
    """Annotated durations are rounded, and often come from another copy of the video."""
    return 0.1 * duration + 1


def bare_id(video_id: str) -> str:
    """ActivityNet's files disagree on the `v_` before a YouTube id, so ids match without it."""
    # An 11-character YouTube id may itself start with "v_", so drop every leading one.
    while video_id.startswith("v_"):
        video_id = video_id[2:]
    return unicodedata.normalize("NFC", video_id)  # macOS keeps a file name's accents apart


def as_typed(name: str) -> str:
    """For a name that matches nothing as it is: macOS puts a no-break space in a recording's."""
    return unicodedata.normalize("NFC", tidied(name))


def video_ids(files: Sequence[PurePath], stems: Sequence[str] = ()) -> list[str]:
    """Each file's name without its suffix; where two agree, their paths tell them apart."""
    stems = stems or [file.stem for file in files]
    levels = zip(*(file.parent.parts for file in files), strict=False)
    counts, shared = Counter(stems), len(list(takewhile(lambda n: len(set(n)) == 1, levels)))
    return [
        stem if counts[stem] == 1 else "/".join(file.parts[shared:])
        for stem, file in zip(stems, files, strict=True)
    ]
