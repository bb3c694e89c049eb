"""Time the sentences of each training paragraph, without reading any timestamp."""

from pathlib import Path

from eventcap.core.files import atomic
from eventcap.data.annotations import write_annotations
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from eventcap.modeling.inputs import Inputs
from eventcap.story.alignment import AlignmentConfig, align
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import paragraph_files

ALIGNED = Path("data/aligned")  # NAME/, laid out as the prepared events


def main(name: str) -> None:
    config, store = load_params(f"align.{name}", AlignmentConfig), FeatureStore(paths.FEATURES)
    files = {file: [v for v in own if v.id in store] for file, own in paragraph_files().items()}
    told = [(store.footage(v), v.paragraph) for videos in files.values() for v in videos]
    inputs = Inputs.fit(config.inputs, store, [footage for footage, _ in told])
    events = iter(align(told, inputs, config))
    with atomic(ALIGNED / name) as scratch:
        for file, videos in files.items():
            if timed := [Video(video.id, video.duration, next(events)) for video in videos]:
                write_annotations(scratch / file, timed)


if __name__ == "__main__":
    run(main)
