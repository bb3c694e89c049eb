"""Take the training words' vectors out of a GloVe file, which can be gigabytes."""

from pathlib import Path

from safetensors.numpy import save_file

from eventcap.core.files import atomic
from eventcap.data.text import Vocabulary
from eventcap.data.word_vectors import read_word_vectors
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split


def main() -> None:
    root, name = load_params("data.root", str), load_params("data.word_vectors", str | None)
    sentences = [s for video in load_split(paths.PARAGRAPHS, "train") for s in video.paragraph]
    vectors = read_word_vectors(Path(root, name), Vocabulary.fit(sentences).words) if name else {}
    with atomic(paths.WORD_VECTORS) as scratch:
        save_file(vectors, scratch)


if __name__ == "__main__":
    run(main)
