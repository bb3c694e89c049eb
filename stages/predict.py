"""Run a bundle on the validation videos: its selected events, and its files for the tables."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from eventcap.data.store import Footage
from eventcap.data.submission import write_captions
from eventcap.features.decoding import probe
from eventcap.features.inputs import VideoFolder
from eventcap.inference.trained import TrainedModel
from stages.common import paths
from stages.common.captions import write_row
from stages.common.main import run
from stages.common.params import load_params
from stages.common.trial import predicted_videos


def as_decoded(footage: list[Footage]) -> list[Footage]:
    """With the files' own durations, which are all that `eventcap caption` knows of them."""
    folder = VideoFolder(Path(load_params("data.root", str), load_params("extract.videos", str)))
    return [replace(video, duration=probe(folder.find(video.id))) for video in footage]


def main(name: str) -> None:
    model = TrainedModel(paths.MODELS / name)
    store = model.open_store(paths.FEATURES)
    videos = predicted_videos(store)
    ids, footage = [video.id for video in videos], [store.footage(video) for video in videos]
    selected = model.events(footage if model.manifest.imported else as_decoded(footage))
    top = {i: found.spans for i, found in zip(ids, model.proposer.propose(footage), strict=True)}
    write_row(paths.RECIPE_CAPTIONS / name, videos, top, partial(model.captioner.caption, footage))
    write_captions(paths.PREDICTIONS / f"{name}.json", dict(zip(ids, selected, strict=True)))


if __name__ == "__main__":
    run(main)
