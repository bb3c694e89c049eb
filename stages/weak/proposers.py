"""How every BMN stage begins and ends."""

from collections.abc import Sequence

import numpy as np
from pydantic import PositiveFloat

from eventcap.core.config import Config, Share
from eventcap.data.store import FeatureStore, Footage
from eventcap.data.submission import write_proposals
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.proposals.bmn import Bmn, BmnConfig, BmnSpec
from eventcap.proposals.proposer import SelectionConfig
from eventcap.proposals.soft_nms import SoftNmsConfig
from stages.common import paths
from stages.common.splits import Split, load_split
from stages.common.trial import load_trial, predicted_videos


class UntimedSelection(Config):
    max_overlap: Share
    min_score: Share
    sentence_quantile: Share  # the most events is this quantile of the paragraphs' lengths
    max_length: PositiveFloat  # of an event, in equal clips of an average paragraph's video


class BmnSettings(Config):
    """The `bmn` block, which teachers, students and the supervised model share."""

    input: Expression
    model: BmnConfig
    soft_nms: SoftNmsConfig
    selection: UntimedSelection

    def build(self, store: FeatureStore, train: Sequence[Footage]) -> Bmn:
        counts = [len(video.paragraph) for video in load_split(paths.PARAGRAPHS, "train")]
        selection = SelectionConfig(
            max_overlap=self.selection.max_overlap,
            min_score=self.selection.min_score,
            max_events=round(np.quantile(counts, self.selection.sentence_quantile)),
        )
        longest = min(1, self.selection.max_length * len(counts) / sum(counts))
        spec = BmnSpec(
            selection=selection, model=self.model, soft_nms=self.soft_nms, longest_event=longest
        )
        return Bmn(spec, Inputs.fit([self.input], store, train))


def footage_of(split: Split, store: FeatureStore) -> list[Footage]:
    return [store.footage(video) for video in load_split(paths.VIDEOS, split, store)]


def pupils_of(store: FeatureStore) -> tuple[list[Footage], list[Footage]]:
    """The training videos and the held-out ones that teachers give lessons on."""
    limit = load_trial().taught_videos
    return footage_of("train", store)[:limit], footage_of("heldout", store)[:limit]


def publish(model: Bmn, stage: str, name: str, store: FeatureStore) -> None:
    """Save the model, and its proposals on the validation videos."""
    model.save(paths.PARTS / stage / name)
    val = [store.footage(video) for video in predicted_videos(store)]
    found = dict(zip((video.id for video in val), model.propose(val), strict=True))
    write_proposals(paths.PROPOSALS / "wu" / f"{name}.json", found)
