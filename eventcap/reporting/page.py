"""The report: one HTML file that loads nothing else and runs no script."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from eventcap.reporting.examples import Example
from eventcap.reporting.sheets import TEMPLATES, Sheet

THUMBNAIL_SIDE = 112  # pixels
SHOWN_EVENTS = 12  # of a system, for one video


@dataclass(frozen=True)
class Plate:
    """A figure with its caption, which says why if there is no `svg`."""

    name: str
    title: str
    caption: str
    svg: str | None


def render_page(
    title: str,
    data: str,
    synthetic: bool,
    tables: Mapping[str, Sequence[Sheet]],
    plates: Sequence[Plate],
    examples: Mapping[str, Sequence[Example]],
    thumbnails: Callable[[Example], Sequence[Image.Image]],
    warnings: Sequence[str] = (),
) -> str:
    """`tables` and `examples` come in named groups."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"svg_uri": _svg_uri, "jpeg_uri": _jpeg_uri}
    return environment.get_template("page.html.j2").render(
        title=title,
        data=data,
        synthetic=synthetic,
        warnings=warnings,
        tables=tables,
        plates=plates,
        examples=examples,
        thumbnails=thumbnails,
        shown_events=SHOWN_EVENTS,
    )


def _svg_uri(svg: str) -> str:
    # Quoted text is a fifth smaller than base64 would be.
    return "data:image/svg+xml," + quote(" ".join(svg.split()), safe=" /:=;,()+")


def _jpeg_uri(picture: Image.Image) -> str:
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=70, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
