"""Run the frozen text encoder over the training sentences."""

from eventcap.core.files import atomic
from eventcap.matching.text import TextConfig, write_texts
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split
from stages.weak.paths import TEXT


def main() -> None:
    config = load_params("text_features", TextConfig)
    videos = load_split(paths.PARAGRAPHS, "train") + load_split(paths.PARAGRAPHS, "heldout")
    with atomic(TEXT) as folder:
        write_texts(folder, (sentence for video in videos for sentence in video.paragraph), config)


if __name__ == "__main__":
    run(main)
