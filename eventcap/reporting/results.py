"""What evaluation leaves for the tables and figures: every row's scores and bootstrap draws.

FOLDER/scores.json          row -> view -> metrics, intervals, signature and coverage
FOLDER/draws.safetensors    ROW.VIEW.METRIC -> that metric on each resample of the videos
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from eventcap.core.files import atomic, read_json, write_json
from eventcap.data.video import Video, bare_id

# The ways in which a row can be scored. A table's column is VIEW.METRIC.
View = Literal["gt", "learned", "events", "proposals", "ranking", "to_text", "to_video"]

BLIND = "blind"  # the row that never sees a video
BLIND_LABEL = "Video-blind"


@dataclass(frozen=True)
class Result:
    """One row in one view. All rows of a view share their resamples, so draws come in pairs."""

    metrics: dict[str, float]
    signature: str
    coverage: dict[str, int]
    notes: list[str] = field(default_factory=list)
    intervals: dict[str, list[float]] = field(default_factory=dict)
    curve: dict[str, list[float]] = field(default_factory=dict)
    per_video: dict[str, dict[str, float]] = field(default_factory=dict)
    draws: dict[str, NDArray[np.float64]] = field(default_factory=dict)


Results = dict[str, dict[str, Result]]  # by row, then by view


def scored_videos(references: Sequence[Sequence[Video]]) -> dict[str, Video]:
    """By bare id, each as the first file that times its events has it."""
    return {bare_id(v.id): v for file in reversed(references) for v in file if v.events}


def data_label(name: str, synthetic: bool) -> str:
    return f"{name} (synthetic data)" if synthetic else name


def save_results(folder: Path, results: Results) -> None:
    scores = {
        row: {
            view: {key: value for key, value in asdict(replace(found, draws={})).items() if value}
            for view, found in views.items()
        }
        for row, views in results.items()
    }
    draws = {
        f"{row}.{view}.{metric}": np.ascontiguousarray(values)
        for row, views in results.items()
        for view, found in views.items()
        for metric, values in found.draws.items()
    }
    with atomic(folder) as scratch:
        write_json(scratch / "scores.json", scores)
        save_file(draws, scratch / "draws.safetensors")


def load_results(folder: Path) -> Results:
    results = {
        row: {view: Result(**fields) for view, fields in views.items()}
        for row, views in read_json(folder / "scores.json").items()
    }
    for key, values in load_file(folder / "draws.safetensors").items():
        row, view, metric = key.split(".")
        results[row][view].draws[metric] = values
    return results
