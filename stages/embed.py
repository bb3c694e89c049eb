"""Embed the validation videos and their paragraphs with a matcher, for retrieval scoring."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import save_file

from eventcap.core.files import atomic
from eventcap.data.dataset import untimed
from eventcap.data.store import FeatureStore
from eventcap.matching.coot import Matcher
from eventcap.matching.text import Texts, write_texts
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_references
from stages.common.trial import load_trial
from stages.weak.paths import EMBEDDINGS


def main(name: str) -> None:
    model = Matcher.load(paths.PARTS / load_params(f"embed.{name}.matcher", str))
    store = FeatureStore(paths.FEATURES)
    videos = [v for v in map(untimed, load_references()[0]) if v.paragraph and v.id in store]
    videos = videos[: load_trial().val_videos]
    paths.WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=paths.WORK) as folder:
        write_texts(Path(folder), (s for v in videos for s in v.paragraph), model.spec.encoder)
        told = [(store.footage(video), video.paragraph) for video in videos]
        seen, said = model.embed(told, Texts(Path(folder)))
    with atomic(EMBEDDINGS / f"{name}.safetensors") as path:
        ids = json.dumps([video.id for video in videos])
        save_file({"videos": seen.wholes, "paragraphs": said.wholes}, path, {"ids": ids})


if __name__ == "__main__":
    run(main)
