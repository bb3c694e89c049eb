"""Caption annotations: ActivityNet Captions' and YouCook2's JSON, spreadsheets and subtitles."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError, printable
from eventcap.core.files import read_json, write_json
from eventcap.core.limits import MAX_EVENTS, MAX_SENTENCE_CHARACTERS, MAX_TIME
from eventcap.data.spreadsheet import SPREADSHEET_SUFFIXES, read_spreadsheet
from eventcap.data.subtitles import SUBTITLE_SUFFIXES, read_subtitled
from eventcap.data.video import Event, Video, bare_id

ANNOTATION_SUFFIXES = frozenset({".json"}) | SPREADSHEET_SUFFIXES | SUBTITLE_SUFFIXES
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xls", ".ods", ".numbers"})
_OTHER_SUBTITLES = frozenset({".ass", ".ssa", ".sbv", ".ttml"})

Time = Annotated[float, Field(ge=-MAX_TIME, le=MAX_TIME, allow_inf_nan=False)]
Span = Annotated[list[Time], Field(min_length=2, max_length=2)]
Sentence = Annotated[str, Field(max_length=MAX_SENTENCE_CHARACTERS)]
# With a constraint, pydantic also refuses the half characters that JSON's escapes can spell.
VideoId = Annotated[str, Field(min_length=1)]


class Record(BaseModel):
    """Takes unknown keys, as published files have them, but not a misspelling of its own."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_misspelt_keys(cls, values: Any) -> Any:
        fields = cls.__pydantic_fields__.keys()
        if isinstance(values, dict) and (absent := fields - values.keys()):
            for key in values:
                close = key not in fields and get_close_matches(key.lower(), absent, 1, 0.8)
                if close:
                    raise ValueError(f"unknown key {key!r}; did you mean {close[0]}?")
        return values


class _CaptionedVideo(Record):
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


class _Step(Record):
    segment: Span
    sentence: Sentence


class _CookingVideo(Record):
    duration: float = Field(gt=0)
    subset: str
    annotations: list[_Step] = Field(default=[], max_length=MAX_EVENTS)

    def video(self, video_id: str) -> Video:
        events = tuple(Event(s.segment[0], s.segment[1], s.sentence) for s in self.annotations)
        return Video(video_id, self.duration, events, tuple(e.sentence for e in events))


def read_annotations(path: Path, subset: str = "validation") -> list[Video]:
    """The videos of a file, or of a folder of subtitles, exactly as written.

    `subset` picks from a file that holds several. Durations that it lacks are `UNMEASURED`.
    """
    suffix = path.suffix.lower()
    if suffix in SUBTITLE_SUFFIXES or path.is_dir():
        videos = read_subtitled([path])
    elif suffix in SPREADSHEET_SUFFIXES:
        videos = read_spreadsheet(path, subset)
    elif suffix in WORKBOOK_SUFFIXES:
        raise EventcapError(f"{path}: a workbook; save its sheet as CSV UTF-8")
    elif suffix in _OTHER_SUBTITLES:
        raise EventcapError(f"{path}: save these subtitles as SRT or WebVTT")
    else:
        videos = _read_json(path, subset)
    if not videos:
        raise EventcapError(f"{path}: holds no videos")
    key, count = Counter(bare_id(video.id) for video in videos).most_common(1)[0]
    if count > 1:
        raise EventcapError(
            f"{path}: the video {printable(key)} appears both with and without 'v_'"
        )
    return videos


def _read_json(path: Path, subset: str) -> list[Video]:
    content = read_json(path)
    if isinstance(content, dict) and "results" in content:
        raise EventcapError(f"{path}: this is a submission, but annotations were expected")
    if isinstance(content, dict) and "database" in content:
        database = validate(dict[VideoId, _CookingVideo], content["database"], path, "database")
        return [v.video(key) for key, v in database.items() if v.subset.lower() == subset]
    records = validate(dict[VideoId, _CaptionedVideo], content, path)
    return [record.video(key) for key, record in records.items()]


def write_annotations(path: Path, videos: Iterable[Video]) -> None:
    """Write the ActivityNet Captions schema; a video without events keeps only its paragraph."""
    records: dict[str, dict[str, Any]] = {}
    for video in videos:
        record = records[video.id] = {"duration": video.duration}
        if video.events:
            record["timestamps"] = video.spans.tolist()
        record["sentences"] = [event.sentence for event in video.events] or list(video.paragraph)
    write_json(path, records, indent=None)
