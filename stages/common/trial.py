"""The `trial` block: caps that take a large set through every stage in minutes."""

from pydantic import PositiveInt

from eventcap.core.config import Config
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from stages.common import paths
from stages.common.params import load_params
from stages.common.splits import load_split


class TrialConfig(Config):
    steps: PositiveInt | None  # of each training
    val_videos: PositiveInt | None  # that get proposals and captions
    taught_videos: PositiveInt | None  # that the weak recipe's teachers label


def load_trial() -> TrialConfig:
    return load_params("trial", TrialConfig)


def predicted_videos(store: FeatureStore) -> list[Video]:
    """The validation videos that have features."""
    return load_split(paths.VIDEOS, "val", store)[: load_trial().val_videos]
