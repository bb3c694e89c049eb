"""Which videos the figures and the page show."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eventcap.data.video import Event, Video, bare_id
from eventcap.reporting.results import Results, scored_videos

TRUTH = "Ground truth"


@dataclass(frozen=True)
class Example:
    video: Video
    systems: dict[str, Sequence[Event]]  # by label, the truth first
    scores: dict[str, float]  # SODA_c, by label


class Examples:
    """The scored videos, best first by the mean SODA_c of the recipes in `predictions`."""

    def __init__(
        self,
        references: Sequence[Sequence[Video]],
        predictions: Mapping[str, Mapping[str, Sequence[Event]]],
        results: Results,
        labels: Mapping[str, str],
    ) -> None:
        videos = scored_videos(references)
        self.by_id: dict[str, Example] = {}
        for name, captions in predictions.items():
            label = labels.get(name, name)
            found = {bare_id(video): events for video, events in captions.items()}
            for key, metrics in results[name]["events"].per_video.items():
                if key in found:  # a video without features has nothing to show
                    fresh = Example(videos[key], {TRUTH: videos[key].events}, {})
                    example = self.by_id.setdefault(key, fresh)
                    example.systems[label] = found[key]
                    example.scores[label] = metrics.get("soda_c", 0.0)
        self.ranked = sorted(
            self.by_id.values(), key=lambda e: (-sum(e.scores.values()), e.video.id)
        )

    def groups(self, count: int) -> dict[str, list[Example]]:
        """The best, the worst and some of the rest, no video twice."""
        best, rest = self.ranked[:count], self.ranked[count:][::-1]
        worst, rest = rest[:count], sorted(rest[count:], key=lambda example: example.video.id)
        drawn = random.Random(0).sample(rest, min(count, len(rest)))
        groups = {"Best": best, "Worst": worst, "Random": drawn}
        return {name: examples for name, examples in groups.items() if examples}
