"""A long video as a chain of windows, each of a length that the model knows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from eventcap.data.store import Footage, Track
from eventcap.data.video import Event
from eventcap.segments import Spans


class Window(NamedTuple):
    offset: float
    footage: Footage
    spans: Spans  # from the window's own start


def chain(video: Footage, seconds: float, find: Callable[[Footage], Spans]) -> Iterator[Window]:
    """Windows of `seconds`, each with the events that start in its first half.

    The next window opens where those end. So an edge cuts no event under half a window long, no
    event is found twice, and a window starts between events, as a training video does.
    """
    stride = max(track.stride for track in video.tracks.values())
    told = 0.0
    while told < video.duration:
        offset = round(told / stride) * stride
        last = video.duration - offset <= 1.25 * seconds
        footage = excerpt(video, offset, video.duration if last else offset + seconds)
        spans = find(footage).clip(told - offset, footage.duration)
        spans = spans[(spans[:, 1] > spans[:, 0]) & (last | (spans[:, 0] < seconds / 2))]
        yield Window(offset, footage, spans)
        if last:
            return
        told = offset + float(spans[:, 1].max(initial=max(seconds / 2, stride)))


def excerpt(video: Footage, start: float, end: float) -> Footage:
    """Part of a video as a video of its own. No rows are copied."""
    tracks = {}
    for name, track in video.tracks.items():
        first = min(round(start / track.stride), len(track.rows) - 1)
        stop = max(round(end / track.stride), first + 1)
        tracks[name] = Track(track.rows[first:stop], track.stride)
    heard = (cue for cue in video.speech if cue.start < end and cue.end > start)
    return Footage(video.id, end - start, tracks, tuple(shifted(cue, -start) for cue in heard))


def shifted(event: Event, seconds: float) -> Event:
    return replace(event, start=event.start + seconds, end=event.end + seconds)


def tidy(events: Iterable[Event]) -> list[Event]:
    """Ordered events, to a hundredth of a second. Close neighbours that say the same are one."""
    story: list[Event] = []
    for event in events:
        start, end = round(event.start, 2) + 0.0, round(event.end, 2)  # + 0.0: never -0.0
        if story and story[-1].sentence == event.sentence and start - story[-1].end < end - start:
            story[-1] = replace(story[-1], end=max(story[-1].end, end))
        elif end > start:
            story.append(Event(start, end, event.sentence))
    return story
