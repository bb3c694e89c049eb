"""Count which codewords occur near each other in the training videos."""

from safetensors.numpy import save_file

from eventcap.core.files import atomic
from eventcap.data.store import FeatureStore
from eventcap.semantics.cooccurrence import CooccurrenceConfig, count_pairs
from eventcap.semantics.descriptor import Codebook
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split


def main() -> None:
    config, store = load_params("cooccurrence", CooccurrenceConfig), FeatureStore(paths.FEATURES)
    codebook = Codebook.load(paths.CODEBOOK)
    stream = store.stream(codebook.stream)
    videos = [codebook.words(stream[v.id].rows) for v in load_split(paths.VIDEOS, "train", store)]
    with atomic(paths.COOCCURRENCE) as scratch:
        save_file({"counts": count_pairs(videos, len(codebook.centres), config)}, scratch)


if __name__ == "__main__":
    run(main)
