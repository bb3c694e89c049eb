"""What the parts were trained on."""

from eventcap.bundle import TrainingData
from eventcap.data.store import FeatureStore
from stages.common import paths
from stages.common.params import load_params
from stages.common.splits import load_split


def training_data(store: FeatureStore) -> TrainingData:
    durations = [video.duration for video in load_split(paths.VIDEOS, "train", store)]
    name, synthetic = load_params("data.name", str), load_params("data.synthetic", bool)
    return TrainingData.of(name, synthetic, durations)
