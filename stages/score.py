"""Score a recipe's selected events, top proposals and true segments, beside the blind baseline."""

from eventcap.core.files import write_json
from eventcap.core.progress import console
from eventcap.data.dataset import bare
from eventcap.data.submission import read_captions
from eventcap.scoring.blind import BlindCaptions, BlindProposals
from eventcap.scoring.proposals import score_proposals
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.scorer import Scorer
from eventcap.scoring.scripts import reference_notes
from stages.common import paths
from stages.common.headlines import write_headlines
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split, scored_references

HEADLINE = ("meteor", "cider", "soda_c", "f1")


def main(name: str) -> None:
    protocol = load_params("score", Protocol)
    references = scored_references(load_params("evaluate.videos", str))
    synthetic = load_params("data.synthetic", bool)
    data = {"data": load_params("data.name", str), "synthetic": synthetic}
    row = paths.RECIPE_CAPTIONS / name
    true = [read_captions(row / f"true_{number}.json") for number in range(1, len(references) + 1)]
    with Scorer() as scorer:
        selected = read_captions(paths.PREDICTIONS / f"{name}.json")
        scores = scorer.captions(selected, references, protocol)
        others = {
            "top_proposals": scorer.captions(
                read_captions(row / "top.json"), references, protocol, soda=False, paragraphs=False
            ),
            "true_segments": scorer.true_segments(true, references, protocol),
        }
        # Training data for a weak recipe may have no times, and then nothing fits a baseline.
        if train := load_split(paths.EVENTS, "train"):
            blind = BlindCaptions.fit(train, protocol)
            events = blind.events(bare(references))
            told = [blind.true_segments(videos) for videos in references]
            others["blind"] = scorer.captions(events, references, protocol)
            others["blind_true_segments"] = scorer.true_segments(told, references, protocol)
            parts = BlindProposals.fit_partitions(train, protocol).propose(bare(references))
            others["blind_proposals"] = score_proposals(parts, references, protocol, recall=None)
    summaries = {key: other.summary() for key, other in others.items()}
    write_json(paths.METRICS / f"{name}.json", scores.summary() | data | summaries)
    listed = [*HEADLINE, "chrf"] if reference_notes(references) else HEADLINE
    headline = {key: round(scores.metrics()[key], 2) for key in listed}
    write_headlines(name, {name: headline}, references)
    for label, own in ({"selected events": scores} | others).items():
        figures = [f"{key} {value:.2f}" for key, value in own.metrics().items() if key in headline]
        console.print(f"{name}, {label.replace('_', ' ')}:".ljust(36), "  ".join(figures))
    for note in [*scores.notes, *["These scores are on synthetic data."] * synthetic]:
        console.print(note)


if __name__ == "__main__":
    run(main)
