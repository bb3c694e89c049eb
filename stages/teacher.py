"""Train a BMN on another set's spans, and record what it makes of the target's videos."""

from eventcap.data.store import FeatureStore
from eventcap.modeling.inputs import Inputs
from eventcap.proposals.bmn_training import train_bmn
from eventcap.proposals.lessons import Lessons
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import labelled, load_split
from stages.weak.paths import LESSONS, TEACHER_SETS
from stages.weak.proposers import BmnSettings, footage_of, publish, pupils_of


def main(name: str) -> None:
    settings, config = load_params("bmn", BmnSettings), load_params("teacher.train", TrainConfig)
    folder = TEACHER_SETS / name
    own, target = FeatureStore(folder / "features"), FeatureStore(paths.FEATURES)
    training = labelled(load_split(folder, "train", own), own)
    heldout = labelled(load_split(folder, "heldout", own), own)
    with training_job(f"teacher/{name}", folder) as job:
        model = settings.build(own, [video for video, _ in training])
        train_bmn(model, training, heldout, config, job)
        # Each set is standardised by its own moments, which bridges their scales.
        model.inputs = Inputs.fit([settings.input], target, footage_of("train", target))
        pupils = [video for split in pupils_of(target) for video in split]
        Lessons.given(model, pupils).save(LESSONS / f"{name}.safetensors")
        publish(model, "teacher", name, target)


if __name__ == "__main__":
    run(main)
