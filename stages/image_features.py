"""Pass captioned images through the backbone of the videos' frames, and the text encoder."""

from safetensors.numpy import save_file

from eventcap.core.files import atomic, write_json
from eventcap.corpora.images import ImageSet
from eventcap.data.store import FeatureStore
from eventcap.features.extractor import Extractor
from eventcap.matching.text import TextConfig, write_texts
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params, load_seed
from stages.weak.paths import IMAGES


def main(name: str) -> None:
    config = load_params(f"image_features.{name}", ImageSet)
    encoder = load_params("text_features", TextConfig)
    captions = config.sample(load_seed())
    source = FeatureStore(paths.FEATURES).stream(config.stream).folder / "source"
    extractor = Extractor.from_sources({config.stream: source})
    rows = extractor.embed_images(config.stream, list(captions))
    with atomic(IMAGES / name) as folder:
        write_json(folder / "captions.json", list(captions.values()))
        save_file({config.stream: rows}, folder / "features.safetensors")
        write_texts(folder / "text", captions.values(), encoder)


if __name__ == "__main__":
    run(main)
