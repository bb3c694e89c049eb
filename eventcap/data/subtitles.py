"""Timed text from WebVTT and SRT files."""

import html
import re
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import read_text
from eventcap.data.annotations import MAX_EVENTS, MAX_SENTENCE_CHARACTERS
from eventcap.data.video import Event

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_STARTS_WITH_TIME = re.compile(r"\d+:\d+(:\d+)?[.,]\d+\s*[-–—]*[>→]")
# Styles, voices and word times of WebVTT; HTML styles and {\an8} positions of SRT.
_MARKUP = re.compile(
    r"</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<\d[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)


def read_subtitles(path: Path) -> tuple[Event, ...]:
    """The cues that have text, in file order, each as one line without markup."""
    lines = re.split(r"\r\n?|\n", read_text(path))
    cues: list[tuple[int, float, float, list[str]]] = []
    text: list[str] | None = None  # None between cues, where names, notes and styles stand
    webvtt = lines[0].startswith("WEBVTT")
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.fullmatch(line.strip()):
            if text and text[-1].strip().isdecimal():  # this cue's number
                text.pop()
            text = []
            times = timing.groups()
            cues.append((number, _seconds(*times[:4]), _seconds(*times[4:]), text))
        elif _STARTS_WITH_TIME.match(line.strip()) or ("-->" in line and (webvtt or not text)):
            raise EventcapError(f"{path}: line {number}: expected 00:01:02.500 --> 00:01:04.000")
        elif webvtt and not line:
            text = None
        elif text is not None and line.strip():
            text.append(line)
    if not cues and not webvtt and any(line.strip() for line in lines):
        raise EventcapError(f"{path}: neither WebVTT nor SRT: no line gives start --> end")
    if len(cues) > MAX_EVENTS:
        raise EventcapError(f"{path}: more than the limit of {MAX_EVENTS} cues")
    events = (_event(path, *cue) for cue in cues)
    return tuple(event for event in events if event.sentence)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return float(f"{int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction or 0}")


def _event(path: Path, line: int, start: float, end: float, text: list[str]) -> Event:
    sentence = " ".join(text)
    if end < start:
        raise EventcapError(f"{path}: line {line}: the cue ends before it starts")
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        raise EventcapError(f"{path}: line {line}: over {MAX_SENTENCE_CHARACTERS} characters")
    return Event(start, end, " ".join(html.unescape(_MARKUP.sub("", sentence)).split()))
