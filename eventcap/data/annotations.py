"""Caption annotations: the ActivityNet Captions schema and YouCook2's original layout."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, write_json
from eventcap.data.video import Event, Video, bare_id

MAX_EVENTS = 10_000
MAX_SENTENCE_CHARACTERS = 10_000

Span = Annotated[list[float], Field(min_length=2, max_length=2)]
Sentence = Annotated[str, Field(max_length=MAX_SENTENCE_CHARACTERS)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _CaptionedVideo(_Record):
    duration: float = Field(gt=0)
    timestamps: list[Span] | None = None
    sentences: list[Sentence] = Field(default=[], max_length=MAX_EVENTS)

    @model_validator(mode="after")
    def _one_span_a_sentence(self) -> "_CaptionedVideo":
        if self.timestamps is not None and len(self.timestamps) != len(self.sentences):
            raise ValueError(f"{len(self.timestamps)} timestamps, {len(self.sentences)} sentences")
        return self

    def video(self, video_id: str) -> Video:
        timed = zip(self.timestamps or (), self.sentences, strict=False)
        events = tuple(Event(start, end, sentence) for (start, end), sentence in timed)
        return Video(video_id, self.duration, events, tuple(self.sentences))


class _Step(_Record):
    segment: Span
    sentence: Sentence


class _CookingVideo(_Record):
    duration: float = Field(gt=0)
    subset: str
    annotations: list[_Step] = Field(default=[], max_length=MAX_EVENTS)

    def video(self, video_id: str) -> Video:
        events = tuple(Event(s.segment[0], s.segment[1], s.sentence) for s in self.annotations)
        return Video(video_id, self.duration, events, tuple(e.sentence for e in events))


def read_annotations(path: Path, subset: str = "validation") -> list[Video]:
    """The videos of a file, exactly as written. `subset` picks from a file that holds several."""
    content = read_json(path)
    if isinstance(content, dict) and "results" in content:
        raise EventcapError(f"{path}: this is a submission, but annotations were expected")
    if isinstance(content, dict) and "database" in content:
        database = validate(dict[str, _CookingVideo], content["database"], path, "database")
        videos = [v.video(key) for key, v in database.items() if v.subset.lower() == subset]
    else:
        records = validate(dict[str, _CaptionedVideo], content, path)
        videos = [record.video(key) for key, record in records.items()]
    if not videos:
        raise EventcapError(f"{path}: holds no videos")
    key, count = Counter(bare_id(video.id) for video in videos).most_common(1)[0]
    if count > 1:
        raise EventcapError(f"{path}: the video {key} appears both with and without 'v_'")
    return videos


def write_annotations(path: Path, videos: Iterable[Video]) -> None:
    """Write the ActivityNet Captions schema; a video without events keeps only its paragraph."""
    records: dict[str, dict[str, Any]] = {}
    for video in videos:
        record = records[video.id] = {"duration": video.duration}
        if video.events:
            record["timestamps"] = video.spans.tolist()
        record["sentences"] = [event.sentence for event in video.events] or list(video.paragraph)
    write_json(path, records, indent=None)
