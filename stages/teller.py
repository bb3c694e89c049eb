"""Train the captioner of our own recipes."""

from pathlib import Path

from eventcap.data.store import FeatureStore
from eventcap.modeling.inputs import Inputs
from eventcap.story.teller_training import TellerConfig, train_teller
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import captioned
from stages.common.timed import TimedEntry


def main(name: str) -> None:
    config = load_params("teller.settings", TellerConfig)
    entry, store = load_params(f"teller.models.{name}", TimedEntry), FeatureStore(paths.FEATURES)
    train, heldout = (captioned(videos, store) for videos in entry.load(store))
    with training_job(f"teller/{name}", Path(entry.events), paths.FEATURES) as job:
        inputs = Inputs.fit(config.inputs, store, [footage for footage, _ in train])
        train_teller(config, inputs, train, heldout, job).save(paths.PARTS / "teller" / name)


if __name__ == "__main__":
    run(main)
