"""Fit the visual codebook on the training videos' clips."""

from eventcap.data.store import FeatureStore
from eventcap.semantics.codebook import CodebookConfig, fit_codebook
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params, load_seed
from stages.common.splits import load_split


def main() -> None:
    config, store = load_params("codebook", CodebookConfig), FeatureStore(paths.FEATURES)
    stream = store.stream(config.stream)
    clips = [stream[video.id].rows for video in load_split(paths.VIDEOS, "train", store)]
    fit_codebook(clips, config, load_seed()).save(paths.CODEBOOK)


if __name__ == "__main__":
    run(main)
