"""Score every row of one paper beside the video-blind row, with bootstrap intervals."""

from dataclasses import replace

from eventcap.data.video import Event, Video
from eventcap.reporting.evaluation import EvaluateConfig, Evaluation, Rows, headlines
from eventcap.reporting.results import save_results
from eventcap.segments import equal_parts
from stages.common import paths
from stages.common.headlines import write_headlines
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split, scored_references
from stages.reports.rows import distinct, entries, event_files, of_paper
from stages.weak.paths import EMBEDDINGS

# The blocks of params.yaml whose stages write each paper's proposals.
PROPOSERS = {
    "estevam": ["anchors.models"],
    "wu": ["teacher_data", "student.models", "pairing", "supervised_bmn"],
    "ours": [],
}
HEADLINES = {
    "estevam": {"gt_meteor": "gt.meteor", "meteor": "learned.meteor", "f1": "proposals.f1"},
    "wu": {"ar_100": "ranking.ar_100", "meteor": "learned.meteor", "r_1": "to_text.r_1"},
    "ours": {"meteor": "learned.meteor", "cider": "events.cider", "soda_c": "events.soda_c"},
}


def rows_of(paper: str) -> Rows:
    proposers = distinct(paper, *map(entries, PROPOSERS[paper]), of_paper("supplied", paper))
    captioners = of_paper("caption", paper)
    matchers = entries("embed") if paper == "wu" else {}
    return Rows(
        proposals={name: paths.PROPOSALS / paper / f"{name}.json" for name in proposers},
        captions={name: paths.CAPTIONS / paper / name for name in captioners},
        events=event_files() if paper == "ours" else {},
        embeddings={name: EMBEDDINGS / f"{name}.safetensors" for name in matchers},
    )


def evenly_timed(video: Video) -> Video:
    spans = equal_parts(video.duration, len(video.paragraph)).tolist()
    return replace(video, events=tuple(map(Event, *zip(*spans, strict=True), video.paragraph)))


def main(paper: str) -> None:
    config = load_params("evaluate", EvaluateConfig)
    references = scored_references(config.videos)
    # A set of paragraphs alone gives the blind row nothing better to learn from.
    train = load_split(paths.EVENTS, "train")
    train = train or [evenly_timed(video) for video in load_split(paths.PARAGRAPHS, "train")]
    results = Evaluation(references, train, config).run(rows_of(paper), soda=paper == "ours")
    save_results(paths.DETAILS / paper, results)
    if paper == "ours":  # a recipe has a headline file of its own
        results = {name: views for name, views in results.items() if name not in entries("recipes")}
    write_headlines(paper, headlines(results, HEADLINES[paper]), references)


if __name__ == "__main__":
    run(main)
