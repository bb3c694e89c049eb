"""Scoring all the rows of a paper in one go, beside the video-blind row."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field
from safetensors import safe_open

from eventcap.core.config import Config, Share
from eventcap.core.errors import EventcapError
from eventcap.data.submission import read_captions, read_proposals
from eventcap.data.video import Event, Proposals, Video, bare_id
from eventcap.reporting.results import BLIND, Result, Results, scored_videos
from eventcap.scoring.blind import BlindCaptions, BlindProposals
from eventcap.scoring.proposals import score_proposals
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.retrieval import score_retrieval
from eventcap.scoring.scorer import TRUE_SEGMENT_TIOU, Scorer
from eventcap.scoring.scores import Scores, interval

Captions = dict[str, list[Event]]

# Above this, starting Java for each file costs less than a pass over all of them.
_POOLED_BYTES = 30 * 2**20


class EvaluateConfig(Config):
    variants: list[Literal[2018, 2021]] = Field(min_length=1, max_length=2)
    tious: list[Share] = Field(min_length=1, max_length=100)
    videos: str
    resamples: int = Field(ge=100, le=100_000)


@dataclass(frozen=True)
class Rows:
    """The files of a paper's rows, by name. One name may be in several of the groups."""

    proposals: Mapping[str, Path] = field(default_factory=dict)
    captions: Mapping[str, Path] = field(default_factory=dict)  # top.json, true_1.json...
    events: Mapping[str, Path] = field(default_factory=dict)
    embeddings: Mapping[str, Path] = field(default_factory=dict)


class Evaluation:
    """`train` is what the video-blind row is fitted on."""

    def __init__(
        self, references: Sequence[Sequence[Video]], train: Sequence[Video], config: EvaluateConfig
    ) -> None:
        self.references, self.train, self.resamples = references, train, config.resamples
        self.videos = list(scored_videos(references).values())
        self.protocol, *self.other_protocols = (
            Protocol(variant=variant, tious=config.tious) for variant in config.variants
        )

    def run(self, rows: Rows, soda: bool = False) -> Results:
        """With `soda`, every captions file gets SODA_c, and not only those of selected events."""
        if any(BLIND in names for names in vars(rows).values()):
            raise EventcapError(f"the name {BLIND} is kept for the video-blind row; use another")
        results: Results = defaultdict(dict)
        if rows.proposals:
            results[BLIND] |= self._blind_proposals()
        for name, path in rows.proposals.items():
            found = read_proposals(path)
            results[name] |= {"proposals": self._localised(found), "ranking": self._ranked(found)}
        if rows.captions or rows.events:
            for name, views in self._captioned(rows, soda).items():
                results[name] |= views
        for name, path in rows.embeddings.items():
            for view, scores in self._retrieved(path).items():
                results[name][view] = self._result(scores)
                results[BLIND][view] = Result(scores.chance, scores.signature, scores.coverage)
        return dict(results)

    def _result(self, scores: Scores, keep: Callable[[str], bool] = bool) -> Result:
        metrics = {name: value for name, value in scores.metrics().items() if keep(name)}
        resampled = scores.resample(self.resamples)
        draws = {name: resampled[name] for name in metrics}
        intervals = {name: interval(values) for name, values in draws.items()}
        return Result(
            metrics, scores.signature, scores.coverage, list(scores.notes), intervals, draws=draws
        )

    def _localised(self, proposals: Mapping[str, Proposals]) -> Result:
        return self._result(score_proposals(proposals, self.references, self.protocol, None))

    def _ranked(self, proposals: Mapping[str, Proposals]) -> Result:
        scores = score_proposals(proposals, self.references[:1], self.protocol)
        result = self._result(scores, lambda name: name.startswith(("ar_", "auc")))
        return replace(result, curve=scores.curve(self.resamples)._asdict())

    def _blind_proposals(self) -> dict[str, Result]:
        parts = BlindProposals.fit_partitions(self.train, self.protocol)
        grid = BlindProposals.fit_grid(self.train)
        return {
            "proposals": _noted(
                self._localised(parts.propose(self.videos)),
                f"the same {len(parts.shares)} spans for every video: whole, halves, thirds...",
            ),
            "ranking": _noted(
                self._ranked(grid.propose(self.videos)),
                f"the same {len(grid.shares)} spans of an even grid for every video.",
            ),
        }

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer()

    def _captioned(self, rows: Rows, soda: bool) -> Results:
        true_files = [f"true_{number}.json" for number in range(1, len(self.references) + 1)]
        blind = BlindCaptions.fit(self.train, self.protocol)
        guessed = blind.events(self.videos)
        on_truth = [blind.true_segments(file) for file in self.references]
        files = [f / name for f in rows.captions.values() for name in ["top.json", *true_files]]
        files += rows.events.values()
        small = sum(path.stat().st_size for path in files) < _POOLED_BYTES
        held = {path: read_captions(path) for path in files} if small else {}
        self._align_together([guessed, *on_truth, *held.values()], soda)

        def read(path: Path) -> Captions:
            return held[path] if small else read_captions(path)

        about = f"equal parts, each described as “{blind.sentence}”"
        results: Results = defaultdict(dict)
        if rows.captions:
            results[BLIND]["gt"] = self._on_true_segments(on_truth)
            results[BLIND]["learned"] = _noted(self._on_own_spans(guessed, soda), about)
        for name, folder in rows.captions.items():
            results[name]["gt"] = self._on_true_segments([read(folder / f) for f in true_files])
            results[name]["learned"] = self._on_own_spans(read(folder / "top.json"), soda)
        if rows.events:
            results[BLIND]["events"] = _noted(self._on_own_spans(guessed, True), about)
        for name, path in rows.events.items():
            results[name]["events"] = self._on_own_spans(read(path), True, per_video=True)
        return results

    def _align_together(self, submissions: Sequence[Captions], soda: bool) -> None:
        """Fill the scorer's caches in one call a variant: each call with news starts Java."""
        pooled: Captions = defaultdict(list)
        for submission in submissions:
            for video, events in submission.items():
                pooled[bare_id(video)] += events
        # An empty span matches nothing, which pairs its sentence with the variant's dummy.
        sentences = dict.fromkeys(event.sentence for events in pooled.values() for event in events)
        first, unmatched = bare_id(self.videos[0].id), [Event(0, 0, text) for text in sentences]
        pooled[first] += unmatched
        rounds = [(self.protocol, pooled, soda)]
        rounds += [(protocol, {first: unmatched}, False) for protocol in self.other_protocols]
        for protocol, captions, stories in rounds:
            lowest = [min(TRUE_SEGMENT_TIOU, *protocol.tious)]
            widest = Protocol(variant=protocol.variant, tious=lowest, max_proposals=2**31)
            self._scorer.captions(captions, self.references, widest, soda=stories, paragraphs=False)

    def _on_true_segments(self, captions: Sequence[Captions]) -> Result:
        return self._result(
            self._scorer.true_segments(
                captions, self.references, self.protocol, soda=False, paragraphs=False
            )
        )

    def _on_own_spans(self, captions: Captions, soda: bool, per_video: bool = False) -> Result:
        def scored(protocol: Protocol, soda: bool) -> Scores:
            return self._scorer.captions(
                captions, self.references, protocol, soda=soda, paragraphs=False
            )

        scores = scored(self.protocol, soda)
        result = self._result(scores)
        for protocol in self.other_protocols:
            other = self._result(scored(protocol, False), lambda name: name == "meteor")
            key = f"meteor_{protocol.variant}"
            result.metrics[key] = other.metrics["meteor"]
            result.intervals[key] = other.intervals["meteor"]
            result.draws[key] = other.draws["meteor"]
        return replace(result, per_video=scores.per_video()) if per_video else result

    def _retrieved(self, path: Path) -> dict[str, Scores]:
        with safe_open(path, "numpy") as file:
            ids = json.loads(file.metadata()["ids"])
            videos, paragraphs = file.get_tensor("videos"), file.get_tensor("paragraphs")
        scored = {bare_id(video.id) for video in self.videos}
        kept = [row for row, video in enumerate(ids) if bare_id(video) in scored]
        ids, videos, paragraphs = [ids[row] for row in kept], videos[kept], paragraphs[kept]
        return {
            "to_text": score_retrieval(videos, paragraphs, ids),
            "to_video": score_retrieval(paragraphs, videos, ids),
        }


def _noted(result: Result, note: str) -> Result:
    return replace(result, notes=[note, *result.notes])


def headlines(results: Results, figures: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """`figures` maps a short name to VIEW.METRIC; each row gets those that it has."""
    places = {short: column.split(".") for short, column in figures.items()}
    return {
        row: {
            short: round(views[view].metrics[metric], 2)
            for short, (view, metric) in places.items()
            if view in views
        }
        for row, views in results.items()
        if row != BLIND and any(view in views for view, _ in places.values())
    }
