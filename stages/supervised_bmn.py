"""Train a BMN on the target's own timestamps: what the weak proposers are compared with."""

from eventcap.data.store import FeatureStore
from eventcap.proposals.bmn_training import train_bmn
from eventcap.proposals.proposer import Labelled, distinct_timelines
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import Split, labelled, load_split
from stages.weak.proposers import BmnSettings, publish


def timelines(split: Split, store: FeatureStore) -> list[Labelled]:
    return distinct_timelines(labelled(load_split(paths.EVENTS, split, store), store))


def main(name: str) -> None:
    settings = load_params("bmn", BmnSettings)
    config = load_params(f"supervised_bmn.{name}", TrainConfig)
    store = FeatureStore(paths.FEATURES)
    training = timelines("train", store)
    with training_job(f"supervised_bmn/{name}", paths.EVENTS, paths.FEATURES) as job:
        model = settings.build(store, [video for video, _ in training])
        train_bmn(model, training, timelines("heldout", store), config, job)
        publish(model, "supervised_bmn", name, store)


if __name__ == "__main__":
    run(main)
