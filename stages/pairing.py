"""Pair each training sentence with a proposal, retrain the student on the pairs, and pair again."""

from collections import defaultdict
from dataclasses import replace

from pydantic import NonNegativeInt

from eventcap.core.config import Config, Name
from eventcap.core.files import atomic, write_json
from eventcap.core.progress import progress
from eventcap.data.annotations import write_annotations
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video, bare_id
from eventcap.matching.coot import Matcher
from eventcap.matching.pairing import pair
from eventcap.matching.text import Texts
from eventcap.proposals.bmn import Bmn
from eventcap.proposals.distillation import Pupil
from eventcap.training import team
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import labelled, paragraph_files
from stages.weak.paths import GATES, PAIRS, TEXT
from stages.weak.proposers import publish, pupils_of
from stages.weak.students import Course

Files = dict[str, list[Video]]  # by name, as the prepared annotations lie


class PairingConfig(Config):
    student: Name
    matcher: str
    rounds: NonNegativeInt


def paired(files: Files, proposer: Bmn, matcher: Matcher, store: FeatureStore) -> Files:
    tellings, texts = defaultdict(list), Texts(TEXT)
    for name, videos in files.items():
        for video in videos:
            tellings[bare_id(video.id)].append((name, video))
    footage = [store.footage(told[0][1]) for told in tellings.values()]
    work = zip(footage, proposer.propose(footage), tellings.values(), strict=True)
    result: Files = defaultdict(list)
    for seen, proposals, told in progress(work, "pairing", len(footage)):
        stories = pair(matcher, seen, proposals.spans, [v.paragraph for _, v in told], texts)
        for (name, video), events in zip(told, stories, strict=True):
            result[name].append(replace(video, duration=seen.duration, events=events))
    return result


def pupils(files: Files, split: str, store: FeatureStore) -> list[Pupil]:
    videos = (video for name in files if name.startswith(split) for video in files[name])
    return list(labelled(videos, store))


def main(name: str) -> None:
    config = load_params(f"pairing.{name}", PairingConfig)
    course, store = Course.of(config.student), FeatureStore(paths.FEATURES)
    parts = paths.PARTS / "student" / config.student, paths.PARTS / config.matcher
    taught = {bare_id(video.id) for split in pupils_of(store) for video in split}
    files = {f: [v for v in own if bare_id(v.id) in taught] for f, own in paragraph_files().items()}
    inputs = paths.VIDEOS, paths.PARAGRAPHS, paths.FEATURES, TEXT, *parts, *course.lessons.values()
    with training_job(f"pairing/{name}", *inputs) as job:
        proposer, matcher = Bmn.load(parts[0]), Matcher.load(parts[1])
        files = paired(files, proposer, matcher, store)
        for number in range(1, config.rounds + 1):
            training, heldout = pupils(files, "train", store), pupils(files, "heldout", store)
            phase = job.phase(f"round_{number}", last=number == config.rounds)
            proposer = course.teach(name, store, training, heldout, phase)
            files = paired(files, proposer, matcher, store)
        if not config.rounds:  # nothing was trained, but DVC expects the same outputs
            team.dismiss()
            write_json(GATES / f"{name}.json", [])
            (paths.CURVES / job.name).mkdir(parents=True, exist_ok=True)
        publish(proposer, "pairing", name, store)
        with atomic(PAIRS / name) as folder:
            for file, videos in files.items():
                write_annotations(folder / file, videos)


if __name__ == "__main__":
    run(main)
