"""Put the tables, the figures and examples on one page."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from eventcap.core.files import read_text, write_text
from eventcap.features.decoding import frames_at
from eventcap.features.inputs import VideoFolder
from eventcap.reporting.config import PageConfig, TablesConfig
from eventcap.reporting.examples import Example
from eventcap.reporting.page import THUMBNAIL_SIDE, Plate, render_page
from eventcap.reporting.tables import build_sheets
from eventcap.scoring.scripts import reference_notes
from eventcap.segments import equal_parts
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_references
from stages.reports import shown

CAPTIONS = {
    "codebook": (
        "The codebook",
        "t-SNE of the codewords' GloVe vectors, with the paths that the openings of two videos "
        "take through them.",
    ),
    "recall": (
        "Recall against proposal count",
        "Recall is averaged over tIoU 0.5 to 0.95. Bands are 95% bootstrap intervals.",
    ),
    "gates": (
        "Gate weights",
        "The weight that a student gives each teacher, averaged over the training videos. The "
        "dashed line marks equal weights.",
    ),
    "curves": (
        "Training curves",
        "The held-out score chooses each model's epoch, on part of the training videos. Higher is "
        "better. Models differ in what it measures, so compare epochs and not curves.",
    ),
    "timelines": (
        "Predicted against true events",
        "Each recipe's selected events, under those of the first reference file.",
    ),
}


def plates() -> Iterator[Plate]:
    for name, (title, caption) in CAPTIONS.items():
        if (path := shown.FIGURES / f"{name}.svg").exists():
            yield Plate(name, title, caption, read_text(path))
        else:
            yield Plate(name, title, "Left out: params.yaml defines none of its models.", None)
    for path in sorted((paths.REPORTS / "ablations").glob("*.svg")):
        caption = "From DVC experiments: the mean and the standard deviation over seeds."
        yield Plate(f"ablation-{path.stem}", f"Ablation: {path.stem}", caption, read_text(path))


def thumbnails(count: int) -> Callable[[Example], list[Image.Image]]:
    inside = load_params("extract.videos", str | None)
    if inside is None or not count:
        return lambda example: []
    folder = VideoFolder(Path(load_params("data.root", str), inside))

    def strip(example: Example) -> list[Image.Image]:
        times = equal_parts(example.video.duration, count).mean(axis=1).tolist()
        pictures = frames_at(folder.find(example.video.id), times, THUMBNAIL_SIDE)
        return [Image.fromarray(picture) for picture in pictures]

    return strip


def main() -> None:
    config, tables = load_params("page", PageConfig), load_params("tables", TablesConfig)
    sheets = defaultdict(list)
    for sheet in build_sheets(tables, shown.results(), shown.data(), shown.streams()):
        sheets[shown.PAPERS[tables.show[sheet.name].paper]].append(sheet)
    page = render_page(
        config.title,
        shown.data(),
        load_params("data.synthetic", bool),
        sheets,
        list(plates()),
        shown.examples().groups(config.examples),
        thumbnails(config.thumbnails),
        reference_notes(load_references()),
    )
    write_text(paths.REPORTS / "index.html", page)


if __name__ == "__main__":
    run(main)
