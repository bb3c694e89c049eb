"""Sets that mark spans without describing them: actions and highlights, as they are published."""

import csv
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError, printable
from eventcap.core.files import parse_json, read_json, read_text
from eventcap.core.limits import MAX_EVENTS
from eventcap.data.annotations import Record, Span, VideoId
from eventcap.data.video import Event, Video, bare_id

Layout = Literal["activitynet", "thumos", "qvhighlights", "youtube-highlights"]

BSN_SUBSETS = "video_info_new.csv"


@dataclass(frozen=True, slots=True)
class Marked:
    """A video with its spans, as written."""

    id: str
    spans: tuple[tuple[float, ...], ...]
    duration: float | None  # not every set gives one
    subset: str | None = None
    excerpt_of: str | None = None
    in_shares: bool = False  # the spans are shares of the video, not seconds

    @property
    def source(self) -> str:
        """The id under which another set would know the same footage."""
        return bare_id(self.excerpt_of or self.id)

    def video(self, duration: float) -> Video:
        """With the spans clipped to the video, in order, and none empty or repeated."""
        scale = duration if self.in_shares else 1
        spans = {(max(start * scale, 0), min(end * scale, duration)) for start, end in self.spans}
        return Video(self.id, duration, tuple(Event(s, e) for s, e in sorted(spans) if s < e))


class _Action(Record):
    segment: Span


class _Actions(Record):
    annotations: list[_Action] = Field(default=[], max_length=MAX_EVENTS)

    @property
    def spans(self) -> tuple[tuple[float, ...], ...]:
        return tuple(tuple(action.segment) for action in self.annotations)


class _OfficialVideo(_Actions):
    duration: float = Field(gt=0)
    subset: str


class _BsnVideo(_Actions):
    duration_second: float = Field(gt=0)


class _Query(Record):
    vid: VideoId
    duration: float = Field(gt=0)
    relevant_windows: list[Span] = Field(max_length=MAX_EVENTS)


class _Clips(Record):
    clips: Annotated[list[Span], Field(min_length=1)]
    labels: list[float]


def read_marked(layout: Layout, paths: list[Path]) -> list[Marked]:
    """Each video once, with all the spans that the files or folders give it."""
    found: dict[str, Marked] = {}
    for path in paths:
        if not path.exists():
            raise EventcapError(f"{path}: no such file or folder")
        if not (videos := list(_READERS[layout](path))):
            raise EventcapError(f"{path}: holds no annotations in the {layout} layout")
        for video in videos:
            known = found.get(bare_id(video.id))
            joined = replace(known, spans=known.spans + video.spans) if known else video
            found[bare_id(video.id)] = joined
    return list(found.values())


def _activitynet(path: Path) -> Iterator[Marked]:
    """The official layout, or BSN's, whose subsets are in a table beside it."""
    content = read_json(path)
    if isinstance(content, dict) and "database" in content:
        database = validate(dict[VideoId, _OfficialVideo], content["database"], path, "database")
        for key, video in database.items():
            yield Marked(key, video.spans, video.duration, video.subset.lower())
        return
    records, table = validate(dict[VideoId, _BsnVideo], content, path), path.with_name(BSN_SUBSETS)
    rows = csv.DictReader(read_text(table).splitlines())
    try:
        subsets = {bare_id(row["video"] or ""): row["subset"] for row in rows}
    except (KeyError, csv.Error):
        raise EventcapError(
            f"{table}: needs to be CSV, with the columns video and subset"
        ) from None
    for key, record in records.items():
        if not (subset := subsets.get(bare_id(key))):
            raise EventcapError(f"{table}: gives no subset for {printable(key)}")
        yield Marked(key, record.spans, record.duration_second, subset.lower())


def _thumos(folder: Path) -> Iterator[Marked]:
    """A file a class. Ambiguous regions are not actions."""
    for path in sorted([*folder.glob("[!.]*_val.txt"), *folder.glob("[!.]*_test.txt")]):
        for where, line in () if path.name.startswith("Ambiguous") else _lines(path):
            video_id, *times = line.split()
            try:
                span = tuple(map(float, times))
            except ValueError:
                span = ()
            if len(span) != 2 or not all(map(math.isfinite, span)):
                raise EventcapError(f"{where}: expected VIDEO START END, not {line!r:.60}")
            yield Marked(video_id, (span,), None)


def _qvhighlights(path: Path) -> Iterator[Marked]:
    """A query a line, on an excerpt named YOUTUBE-ID_START_END."""
    for where, line in _lines(path):
        query = validate(_Query, parse_json(line, where), where)
        spans = tuple(map(tuple, query.relevant_windows))
        yield Marked(query.vid, spans, query.duration, excerpt_of=query.vid.rsplit("_", 2)[0])


def _youtube_highlights(folder: Path) -> Iterator[Marked]:
    """Overlapping clips, in frames at an unstated rate. The last one ends with the video."""
    for path in sorted(folder.rglob("match_label.json")):
        content = validate(Annotated[list[Any], Field(min_length=2)], read_json(path), path)
        record = validate(_Clips, {"clips": content[0], "labels": content[1]}, path)
        frames = max(end for _, end in record.clips)
        if len(record.clips) != len(record.labels) or frames <= 0:
            raise EventcapError(f"{path}: needs clips of some length, and a label for each")
        runs: list[list[float]] = []
        for (start, end), label in sorted(zip(record.clips, record.labels, strict=True)):
            if label == 1 and runs and start <= runs[-1][1]:
                runs[-1][1] = max(runs[-1][1], end)
            elif label == 1:
                runs.append([start, end])
        spans = tuple((start / frames, end / frames) for start, end in runs)
        yield Marked(path.parent.name, spans, None, in_shares=True)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    numbered = enumerate(read_text(path).split("\n"), 1)
    return ((f"{path}: line {number}", line) for number, line in numbered if line.strip())


_READERS: dict[Layout, Callable[[Path], Iterator[Marked]]] = {
    "activitynet": _activitynet,
    "thumos": _thumos,
    "qvhighlights": _qvhighlights,
    "youtube-highlights": _youtube_highlights,
}
