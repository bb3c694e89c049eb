"""Fill the feature store: import features and speech, and run the backbones on the videos."""

from pathlib import Path

from eventcap.features.build import build_store
from eventcap.features.config import ExtractConfig
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split


def main() -> None:
    root = Path(load_params("data.root", str))
    config = load_params("extract", ExtractConfig)
    train = load_split(paths.VIDEOS, "train")
    videos = train + load_split(paths.VIDEOS, "heldout") + load_split(paths.VIDEOS, "val")
    train_ids = [video.id for video in train]
    build_store(root, videos, train_ids, config, paths.FEATURES, paths.WORK / "extract")


if __name__ == "__main__":
    run(main)
