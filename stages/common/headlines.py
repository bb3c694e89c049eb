"""The few figures that `dvc metrics diff` lists."""

from collections.abc import Mapping, Sequence

from eventcap.core.files import write_json
from eventcap.data.video import Video
from eventcap.scoring.scripts import script_mark
from stages.common import paths
from stages.common.params import load_params


def write_headlines(
    name: str, rows: Mapping[str, object], references: Sequence[Sequence[Video]]
) -> None:
    """The rows' figures, after what a reader must know of the data."""
    label = {"data": "synthetic"} if load_params("data.synthetic", bool) else {}
    write_json(paths.HEADLINES / f"{name}.json", {**label, **script_mark(references), **rows})
