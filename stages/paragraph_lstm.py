"""Train an Attention-LSTM on whole videos and their paragraphs."""

from eventcap.data.store import FeatureStore
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import Split, load_split
from stages.weak.captioners import LstmSettings, Paragraphs, fit


def main(name: str) -> None:
    settings = load_params("lstm", LstmSettings)
    config = load_params(f"paragraph_lstm.{name}", TrainConfig)
    store = FeatureStore(paths.FEATURES)
    with training_job(f"paragraph_lstm/{name}", paths.PARAGRAPHS, paths.FEATURES) as job:
        model = settings.build(store)

        def paragraphs(split: Split) -> Paragraphs:
            videos = load_split(paths.PARAGRAPHS, split, store)
            return Paragraphs(model, [(store.footage(v), v.paragraph) for v in videos])

        fit(paragraphs("train"), paragraphs("heldout"), config, job)
        model.save(paths.PARTS / "paragraph_lstm" / name)


if __name__ == "__main__":
    run(main)
