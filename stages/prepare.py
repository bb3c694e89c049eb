"""Read the annotations, hold out part of train, and write what each kind of recipe may see."""

from collections import Counter
from pathlib import Path

from eventcap.core.files import atomic, write_json
from eventcap.core.progress import console
from eventcap.data.annotations import write_annotations
from eventcap.data.dataset import DataConfig, bare, load_dataset, repaired, untimed
from eventcap.data.video import Video
from eventcap.features.config import ExtractConfig
from eventcap.features.durations import Durations
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params


def write_splits(folder: Path, splits: dict[str, list[list[Video]]]) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        for split, files in splits.items():
            for number, videos in enumerate(files, 1):
                if videos:
                    write_annotations(scratch / f"{split}_{number}.json", videos)


def main() -> None:
    config = load_params("data", DataConfig)
    with Durations(Path(config.root), load_params("extract", ExtractConfig)) as durations:
        data = load_dataset(config, durations.of_annotated)
    training, repairs = {"train": data.train, "heldout": data.heldout}, Counter[str]()
    videos = {split: [bare(files)] for split, files in (training | {"val": data.val}).items()}
    paragraphs = {
        split: [[told for v in file if (told := untimed(v)).paragraph] for file in files]
        for split, files in training.items()
    }
    events = {
        split: [[timed for v in file if (timed := repaired(v, repairs)).events] for file in files]
        for split, files in training.items()
    }
    write_splits(paths.VIDEOS, videos)
    write_splits(paths.PARAGRAPHS, paragraphs)
    write_splits(paths.EVENTS, events)
    write_splits(paths.REFERENCES, {"val": data.val})
    counts = {split: len(files[0]) for split, files in videos.items()}
    report = {"videos": counts, "repairs": dict(sorted((+repairs).items()))}
    write_json(paths.DATA_REPORT, report)
    for title, found in report.items():
        console.print(f"{title}:", "; ".join(f"{n} {what}" for what, n in found.items()) or "none")


if __name__ == "__main__":
    run(main)
