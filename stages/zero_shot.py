"""A baseline row that needs no training: what `eventcap caption` does without a model."""

from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.data.store import FeatureStore
from eventcap.data.submission import read_captions, write_captions
from eventcap.features.inputs import VideoFolder
from eventcap.inference.windows import tidy
from eventcap.zero_shot.config import ZeroShotConfig
from eventcap.zero_shot.model import ZeroShotModel
from stages.common import paths
from stages.common.captions import write_row
from stages.common.main import run
from stages.common.params import load_params
from stages.common.trial import predicted_videos


def main(name: str) -> None:
    config = load_params(f"zero_shot.{name}", ZeroShotConfig)
    folder = VideoFolder(Path(load_params("data.root", str), load_params("extract.videos", str)))
    videos = predicted_videos(FeatureStore(paths.FEATURES))
    files = [folder.find(video.id) for video in videos]
    model, found = ZeroShotModel(config), {}
    for video, spans in zip(videos, model.find_events(files), strict=True):
        if isinstance(spans, EventcapError):
            raise spans
        found[video.id] = spans
    row = paths.CAPTIONS / "ours" / name
    write_row(row, videos, found, lambda spans: model.caption(files, spans))
    top = read_captions(row / "top.json")
    write_captions(row / "selected.json", {video: tidy(events) for video, events in top.items()})


if __name__ == "__main__":
    run(main)
