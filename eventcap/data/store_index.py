"""A stream's index.json: the format's version, and where each video's rows lie."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, PositiveInt

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError, printable
from eventcap.core.files import read_json
from eventcap.core.limits import MAX_TIME
from eventcap.data.annotations import VideoId

FORMAT = 1

_Stride = Annotated[float, Field(ge=1e-9, le=MAX_TIME)]
Place = Annotated[  # the first row, the number of rows, and the seconds between them
    tuple[NonNegativeInt, PositiveInt, _Stride],
    BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value),
]


class _Index(BaseModel):
    videos: dict[VideoId, Place] = Field(min_length=1)


def read_places(path: Path) -> dict[str, Place]:
    content = read_json(path)
    version = content.get("format") if isinstance(content, dict) else None
    if version != FORMAT:
        raise EventcapError(
            f"{path.parent}: feature store format {version!r:.20}, but this release reads "
            f"format {FORMAT}; upgrade eventcap"
        )
    places, expected = validate(_Index, content, path).videos, 0
    for video_id, (first, count, _) in sorted(places.items(), key=lambda item: item[1]):
        if first != expected:
            raise EventcapError(f"{path}: the rows of {printable(video_id)} are out of place")
        expected += count
    return places
