"""Timed text from WebVTT and SRT files."""

import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise, starmap
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import list_files, read_text
from eventcap.core.limits import MAX_EVENTS, MAX_SENTENCE_CHARACTERS, MAX_SUBTITLE_BYTES
from eventcap.data.tidy import tidied, visible
from eventcap.data.times import clock_seconds
from eventcap.data.video import UNMEASURED, VIDEO_SUFFIXES, Event, Video, video_ids

SUBTITLE_SUFFIXES = frozenset({".srt", ".vtt"})

_LANGUAGE = re.compile(r"\.[a-z]{2}([-_][\w-]+)?$")  # as in talk.en-US.vtt
_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"-?\d+:\d[\d:.,]*\s*[-–—]*[>→]|\d+:\d+:\d+[.,]\d+[\s\-–—]+\d+:\d")
_WORD_TIME = re.compile(r"<\d[\d:.]+><c>")
_BREAK = re.compile(r"<br ?/?>|\\N")
_ENTITY = re.compile(r"&#?\w{1,32};")  # without the semicolon, HTML would read salt&regular too
# Styles, voices and word times of WebVTT; HTML styles and {\an8} positions of SRT.
_MARKUP = re.compile(
    r"<rt>[^<>]*|</?(?:[biuscv]|font|span|lang|ruby|rt)(?:[ .][^<>]*)?>|<\d[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)

_Cue = tuple[int, float, float, list[str]]  # line number, start, end and lines of text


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
    content = unicodedata.normalize("NFC", visible(read_text(path, MAX_SUBTITLE_BYTES)))
    cues = _cues(content, path)
    # YouTube's automatic captions scroll: each cue opens with the last line of the one before.
    scrolls = _WORD_TIME.search(content) or any(starmap(_is_scroll, pairwise(cues)))
    last, events = "", []
    for number, start, end, text in cues:
        where = f"{path}: line {number}"
        if end < start and not keep_reversed:
            raise EventcapError(f"{where}: the cue ends before it starts")
        if len(" ".join(text)) > MAX_SENTENCE_CHARACTERS:
            raise EventcapError(f"{where}: over the limit of {MAX_SENTENCE_CHARACTERS} characters")
        if scrolls and text:
            text, last = text[_plain(text[0]) == last :], _plain(text[-1])
        if sentence := _plain(" ".join(text)):
            events.append(Event(start, end, sentence))
    return tuple(events)


def _is_scroll(before: _Cue, cue: _Cue) -> bool:
    """As SRT, they have no word times, but still hold each finished line for 10 ms."""
    _, start, end, text = cue
    return round(end - start, 3) == 0.01 and bool(text) and text == before[-1][-1:]


def _cues(content: str, path: Path) -> list[_Cue]:
    cues: list[_Cue] = []
    text: list[str] | None = None  # None between cues, where names, notes and styles stand
    webvtt, lines = content.lstrip().startswith("WEBVTT"), re.split(r"\r\n?|\n", content)
    numbered = next(filter(str.strip, lines), "").strip().isdecimal()
    for number, line in enumerate(map(str.strip, lines), 1):
        if timing := _TIMING.fullmatch(line):
            if text and text[-1].isdecimal() and (numbered or lines[number - 2].strip()):
                text.pop()  # this cue's number
            if len(cues) == MAX_EVENTS:
                raise EventcapError(f"{path}: more than the limit of {MAX_EVENTS} cues")
            times, text = timing.groups(), []
            cues.append((number, clock_seconds(*times[:4]), clock_seconds(*times[4:]), text))
        elif _BROKEN_TIMING.match(line) or ("-->" in line and (webvtt or not text)):
            raise EventcapError(f"{path}: line {number}: expected 00:01:02.500 --> 00:01:04.000")
        elif webvtt and not lines[number - 1]:
            text = None
        elif text is not None and line:
            text.append(line)
    if not cues and not webvtt and content.strip():
        raise EventcapError(f"{path}: neither WebVTT nor SRT: no line gives start --> end")
    if numbered and re.search(
        rf"\n\r?\n{len(cues) + 1}\s*(\n[\d:,. >-]*)?$", content[-99:].strip()
    ):
        raise EventcapError(f"{path}: cut short within cue {len(cues) + 1}")
    return cues


def _plain(text: str) -> str:
    text = _MARKUP.sub("", _BREAK.sub(" ", text))
    return tidied(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
