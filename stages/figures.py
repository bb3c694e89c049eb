"""Draw each figure for which params.yaml defines a model."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from safetensors.numpy import load_file

from eventcap.core.errors import EventcapError, some
from eventcap.core.files import atomic, read_json, write_text
from eventcap.data.store import FeatureStore
from eventcap.data.video import bare_id
from eventcap.reporting import figures
from eventcap.reporting.config import FiguresConfig
from eventcap.reporting.drawing import house_style, svg
from eventcap.semantics.descriptor import Codebook
from stages.common import paths
from stages.common.main import run
from stages.common.params import PARAMS, load_params
from stages.common.splits import load_split
from stages.reports import shown
from stages.reports.rows import entries
from stages.weak.paths import GATES

# Each stage that writes curves, and the block of params.yaml that lists its models.
TRAINED = {
    "captioner": "captioner.models",
    "captioner_sm": "captioner_sm",
    "anchors": "anchors.models",
    "teacher": "teacher_data",
    "student": "student.models",
    "supervised_bmn": "supervised_bmn",
    "matcher": "matcher.models",
    "pretrained_matcher": "pretrained_matcher",
    "pairing": "pairing",
    "paragraph_lstm": "paragraph_lstm",
    "pair_lstm": "pair_lstm.models",
    "finder": "finder.models",
    "teller": "teller.models",
}
CANDIDATES = 200  # validation videos, among which two that are alike are sought


def codebook(config: FiguresConfig) -> Figure:
    book = Codebook.load(paths.CODEBOOK)
    stream = FeatureStore(paths.FEATURES).stream(book.stream)
    if unknown := [video for video in config.codebook_videos if video not in stream]:
        raise EventcapError(f"{PARAMS}: figures.codebook_videos: no features for {some(unknown)}")
    val = [video.id for video in load_split(paths.VIDEOS, "val") if video.id in stream]
    tracks = {video: stream[video] for video in config.codebook_videos or val[:CANDIDATES]}
    words = {
        video: book.words(track.rows[: math.ceil(config.codebook_seconds / track.stride)])
        for video, track in tracks.items()
    }
    points = figures.embed(load_file(paths.GLOVE)["vectors"])
    return figures.codebook(points, {video: words[video] for video in figures.most_alike(words)})


def recall(config: FiguresConfig) -> Figure | None:
    papers = {
        shown.PAPERS[paper]: {
            shown.labels(paper).get(name, name): views["ranking"].curve
            for name, views in rows.items()
            if "ranking" in views
        }
        for paper, rows in shown.results().items()
    }
    papers = {title: curves for title, curves in papers.items() if curves}
    return figures.recall(papers) if papers else None


def gates(config: FiguresConfig) -> Figure | None:
    learned = [name for name, own in entries("student.models").items() if own["gate"] == "learned"]
    refined = [name for name, own in entries("pairing").items() if own["student"] in learned]
    students = {n: own for n in learned + refined if (own := read_json(GATES / f"{n}.json"))}
    return figures.gates(students, shown.labels("wu")) if students else None


def logged(stage: str, name: str) -> Iterator[tuple[str, figures.Series]]:
    """DVCLive's curves of a model, and of each of its phases."""
    for loss in sorted((paths.CURVES / stage / name).rglob("plots/metrics/loss.tsv")):
        phase = loss.parents[2].relative_to(paths.CURVES / stage)
        files = [path for path in (loss, loss.with_stem("heldout")) if path.exists()]
        yield phase.as_posix(), {path.stem: _points(path) for path in files}


def _points(path: Path) -> np.ndarray:
    return np.loadtxt(path, skiprows=1, usecols=(-2, -1), ndmin=2)


def curves(config: FiguresConfig) -> Figure | None:
    stages = {
        stage: dict(curve for name in entries(key) for curve in logged(stage, name))
        for stage, key in TRAINED.items()
    }
    stages = {stage: models for stage, models in stages.items() if models}
    return figures.curves(stages) if stages else None


def timelines(config: FiguresConfig) -> Figure | None:
    examples = shown.examples()
    if not examples.ranked:
        return None
    if unknown := [v for v in config.timeline_videos if bare_id(v) not in examples.by_id]:
        raise EventcapError(f"{PARAMS}: figures.timeline_videos: not scored: {some(unknown)}")
    chosen = [examples.by_id[bare_id(video)] for video in config.timeline_videos]
    median = examples.ranked[len(examples.ranked) // 2]
    titled = {e.video.id: e for e in chosen} or {f"{median.video.id}, of median SODA_c": median}
    return figures.timelines({t: (e.video.duration, e.systems) for t, e in titled.items()})


def main() -> None:
    config = load_params("figures", FiguresConfig)
    with atomic(shown.FIGURES) as folder, house_style():
        for draw in (codebook, recall, gates, curves, timelines):
            if figure := draw(config):
                write_text(folder / f"{draw.__name__}.svg", svg(figure, shown.data()))


if __name__ == "__main__":
    run(main)
