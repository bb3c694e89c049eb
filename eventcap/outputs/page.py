"""One page for all videos: a player, a timeline and the list of events of each."""

import base64
import io
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined
from PIL import Image

from eventcap.core.errors import EventcapError
from eventcap.core.progress import progress
from eventcap.data.video import Event
from eventcap.features.decoding import frames_at
from eventcap.inference.items import Item, OnError
from eventcap.outputs.playable import browsers_play, write_playable

THUMBNAIL_SIDE = 192


def render_page(
    items: Sequence[Item], model: str, page: Path, claim: Callable[[Path], Path], on_error: OnError
) -> str:
    """The text of `page`. Copies for the browser go beside it, to paths that `claim` allows."""
    videos = []
    for number, item in enumerate(progress(items, "making the page"), 1):
        source, thumbnails = None, []
        if item.path:
            try:
                thumbnails = _thumbnails(item.path, item.events)
                played = item.path
                if not browsers_play(played):
                    name = f"{number}-{re.sub(r'[^A-Za-z0-9_-]+', '_', item.id)[:80]}.mp4"
                    played = claim(page.with_name(f"{page.stem}_files") / name)
                    write_playable(item.path, played)
                relative = Path(os.path.relpath(played.resolve(), page.parent.resolve()))
                source = quote(os.fsencode(relative.as_posix()))
            except EventcapError as error:
                on_error(error)
        videos.append((item, source, thumbnails, lanes(item.events)))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["clock"] = _clock
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    return environment.from_string(template).render(videos=videos, model=model)


def lanes(events: Sequence[Event]) -> list[int]:
    """For each ordered event, the first line of the timeline on which it covers no other."""
    ends: dict[int, float] = {}
    found = []
    for event in events:
        found.append(next((n for n, end in ends.items() if end <= event.start), len(ends)))
        ends[found[-1]] = event.end
    return found


def _thumbnails(path: Path, events: Sequence[Event]) -> list[str]:
    addresses = []
    for picture in frames_at(path, [(e.start + e.end) / 2 for e in events], THUMBNAIL_SIDE):
        Image.fromarray(picture).save(buffer := io.BytesIO(), "JPEG", quality=80)
        addresses.append(f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}")
    return addresses


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)  # down, as the player does
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
