"""Events as WebVTT and SRT. A sentence is one line of text, and never markup or another cue."""

import html
import re
from collections.abc import Sequence

from eventcap.data.video import Event

# SRT has no escapes, yet players obey <tags>, {\overrides} and &entities; in it.
_SRT_MARKUP = re.compile(r"[<>{}\\]|&(?=#?\w+;)")
_TO_FULL_WIDTH = ord("＜") - ord("<")


def webvtt(events: Sequence[Event]) -> str:
    def plain(event: Event) -> str:  # some readers obey SRT's overrides here too
        return html.escape(_line(event), quote=False).replace("{\\", "&#123;\\")

    return "\n".join(["WEBVTT\n", *(f"{_timing(e, '.')}\n{plain(e)}\n" for e in events)])


def srt(events: Sequence[Event]) -> str:
    def plain(event: Event) -> str:
        return _SRT_MARKUP.sub(lambda sign: chr(ord(sign[0]) + _TO_FULL_WIDTH), _line(event))

    return "".join(f"{n}\n{_timing(e, ',')}\n{plain(e)}\n\n" for n, e in enumerate(events, 1))


def _line(event: Event) -> str:
    return " ".join(event.sentence.replace("\0", " ").split())


def _timing(event: Event, point: str) -> str:
    return f"{_clock(event.start, point)} --> {_clock(event.end, point)}"


def _clock(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"
