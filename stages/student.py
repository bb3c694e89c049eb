"""Distil the teachers into a student, on the target's videos and none of its labels."""

from eventcap.data.store import FeatureStore
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.weak.proposers import publish, pupils_of
from stages.weak.students import Course


def main(name: str) -> None:
    course, store = Course.of(name), FeatureStore(paths.FEATURES)
    training, heldout = ([(video, None) for video in split] for split in pupils_of(store))
    inputs = paths.VIDEOS, paths.FEATURES, *course.lessons.values()
    with training_job(f"student/{name}", *inputs) as job:
        publish(course.teach(name, store, training, heldout, job), "student", name, store)


if __name__ == "__main__":
    run(main)
