"""Train an Attention-LSTM on the matched pairs, afresh or after one has learned paragraphs."""

from eventcap.captioning.learning import Sentences
from eventcap.captioning.lstm import AttentionLstm
from eventcap.core.config import Config, Name
from eventcap.data.store import FeatureStore
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import Split, captioned, load_split
from stages.weak.captioners import LstmSettings, fit
from stages.weak.paths import PAIRS


class PairLstmConfig(Config):
    pairs: Name
    start: Name | None  # an entry of paragraph_lstm


def main(name: str) -> None:
    settings = load_params("lstm", LstmSettings)
    config = load_params("pair_lstm.train", TrainConfig)
    entry = load_params(f"pair_lstm.models.{name}", PairLstmConfig)
    store, pairs = FeatureStore(paths.FEATURES), PAIRS / entry.pairs
    start = [paths.PARTS / "paragraph_lstm" / entry.start] if entry.start else []
    with training_job(f"pair_lstm/{name}", paths.PARAGRAPHS, paths.FEATURES, pairs, *start) as job:
        model = AttentionLstm.load(start[0]) if start else settings.build(store)

        def sentences(split: Split) -> Sentences:
            return Sentences(model, captioned(load_split(pairs, split, store), store))

        fit(sentences("train"), sentences("heldout"), config, job)
        model.save(paths.PARTS / "pair_lstm" / name)


if __name__ == "__main__":
    run(main)
