"""Train a matcher on pseudo videos made of captioned images, and then on the real ones."""

from safetensors.numpy import load_file

from eventcap.core.config import Config, Name
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json
from eventcap.data.store import FeatureStore, Footage, Track
from eventcap.matching.learning import (
    PseudoVideoConfig,
    PseudoVideos,
    pretrain_matcher,
    train_matcher,
)
from eventcap.matching.text import Texts
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.weak.matchers import MatcherSettings, told
from stages.weak.paths import IMAGES, TEXT


class Pretraining(Config):
    images: Name
    pseudo_videos: PseudoVideoConfig
    train: TrainConfig


def main(name: str) -> None:
    settings = load_params("matcher.settings", MatcherSettings)
    config = load_params(f"pretrained_matcher.{name}", Pretraining)
    store, texts, folder = FeatureStore(paths.FEATURES), Texts(TEXT), IMAGES / config.images
    ((stream, rows),) = load_file(folder / "features.safetensors").items()
    if stream != settings.input:
        raise EventcapError(f"{folder}: holds {stream}, but the matcher reads {settings.input}")
    captions = read_json(folder / "captions.json")
    splits = told("train", store), told("heldout", store)
    inputs = paths.PARAGRAPHS, paths.FEATURES, TEXT, folder
    with training_job(f"pretrained_matcher/{name}", *inputs) as job:
        model = settings.build(store, splits[0], texts, captions)
        as_frames = model.inputs.view(Footage(name, len(rows), {stream: Track(rows, 1)})).cut()[0]
        videos, said = (
            PseudoVideos(as_frames, captions, config.pseudo_videos),
            Texts(folder / "text"),
        )
        first, second = job.phase("images", last=False), job.phase("videos", last=True)
        pretrain_matcher(model, videos, said, settings.loss, config.train, first)
        train_matcher(model, splits, texts, settings.loss, settings.train, second)
        model.save(paths.PARTS / "pretrained_matcher" / name)


if __name__ == "__main__":
    run(main)
