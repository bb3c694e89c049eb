"""Train the proposer of our own recipes."""

from pathlib import Path

from eventcap.data.store import FeatureStore
from eventcap.modeling.inputs import Inputs
from eventcap.story.finder_training import FinderConfig, train_finder
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import labelled
from stages.common.timed import TimedEntry


def main(name: str) -> None:
    config = load_params("finder.settings", FinderConfig)
    entry, store = load_params(f"finder.models.{name}", TimedEntry), FeatureStore(paths.FEATURES)
    train, heldout = (labelled(videos, store) for videos in entry.load(store))
    with training_job(f"finder/{name}", Path(entry.events), paths.FEATURES) as job:
        inputs = Inputs.fit(config.inputs, store, [footage for footage, _ in train])
        train_finder(config, inputs, train, heldout, job).save(paths.PARTS / "finder" / name)


if __name__ == "__main__":
    run(main)
