"""Timed text from WebVTT and SRT files."""

import html
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import list_files, read_text
from eventcap.core.limits import MAX_EVENTS, MAX_SENTENCE_CHARACTERS, MAX_SUBTITLE_BYTES
from eventcap.data.times import clock_seconds
from eventcap.data.video import UNMEASURED, VIDEO_SUFFIXES, Event, Video, video_ids

SUBTITLE_SUFFIXES = frozenset({".srt", ".vtt"})

_LANGUAGE = re.compile(r"\.[a-z]{2}(-\w+)?$")  # as in talk.en-US.vtt
_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_STARTS_WITH_TIME = re.compile(r"\d+:\d+(:\d+)?[.,]\d+\s*[-–—]*[>→]")
# Styles, voices and word times of WebVTT; HTML styles and {\an8} positions of SRT.
_MARKUP = re.compile(
    r"</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<\d[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)


def read_subtitled(paths: Sequence[Path]) -> list[Video]:
    """Subtitles as annotations: a video for each file of `paths`, or in a folder of them."""
    files = []
    for path in paths:
        files += list_files(path, SUBTITLE_SUFFIXES) if path.is_dir() else [path]
    if not files:
        raise EventcapError(f"{paths[0]}: a folder without .srt or .vtt files")
    names = [file.stem for file in files]
    if all(_LANGUAGE.search(name, 1) for name in names):
        names = [_LANGUAGE.sub("", name) for name in names]
    described: dict[Path, Path] = {}
    for file, name in zip(files, names, strict=True):
        if (other := described.setdefault(file.parent / name, file)) != file:
            raise EventcapError(
                f"{other} and {file} describe one video; keep each set in a folder of its own"
            )
    stems = [f.stem if f.suffix.lower() in VIDEO_SUFFIXES else f.name for f in described]
    cues = (read_subtitles(file, keep_reversed=True) for file in described.values())
    return [
        Video(video_id, UNMEASURED, events, tuple(event.sentence for event in events))
        for video_id, events in zip(video_ids(list(described), stems), cues, strict=True)
    ]


def read_subtitles(path: Path, keep_reversed: bool = False) -> tuple[Event, ...]:
    """The cues that have text, in file order, each as one line without markup."""
    lines = re.split(r"\r\n?|\n", unicodedata.normalize("NFC", read_text(path, MAX_SUBTITLE_BYTES)))
    cues: list[tuple[int, float, float, list[str]]] = []
    text: list[str] | None = None  # None between cues, where names, notes and styles stand
    webvtt = lines[0].startswith("WEBVTT")
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.fullmatch(line.strip()):
            if text and text[-1].strip().isdecimal():  # this cue's number
                text.pop()
            text = []
            times = timing.groups()
            start, end = clock_seconds(*times[:4]), clock_seconds(*times[4:])
            if end < start and not keep_reversed:
                raise EventcapError(f"{path}: line {number}: the cue ends before it starts")
            if len(cues) == MAX_EVENTS:
                raise EventcapError(f"{path}: more than the limit of {MAX_EVENTS} cues")
            cues.append((number, start, end, text))
        elif _STARTS_WITH_TIME.match(line.strip()) or ("-->" in line and (webvtt or not text)):
            raise EventcapError(f"{path}: line {number}: expected 00:01:02.500 --> 00:01:04.000")
        elif webvtt and not line:
            text = None
        elif text is not None and line.strip():
            text.append(line)
    if not cues and not webvtt and any(line.strip() for line in lines):
        raise EventcapError(f"{path}: neither WebVTT nor SRT: no line gives start --> end")
    events = (_event(path, *cue) for cue in cues)
    return tuple(event for event in events if event.sentence)


def _event(path: Path, line: int, start: float, end: float, text: list[str]) -> Event:
    sentence = " ".join(text)
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        raise EventcapError(
            f"{path}: line {line}: over the limit of {MAX_SENTENCE_CHARACTERS} characters"
        )
    try:
        return Event(start, end, " ".join(html.unescape(_MARKUP.sub("", sentence)).split()))
    except ValueError:
        raise EventcapError(f"{path}: line {line}: an entity with thousands of digits") from None
