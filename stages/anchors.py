"""Train anchor heads on a captioner's frozen encoder, and propose on the validation videos."""

from functools import partial

import numpy as np

from eventcap.captioning.transformer import Transformer
from eventcap.core.config import Config
from eventcap.data.dataset import bare
from eventcap.data.store import FeatureStore
from eventcap.data.submission import write_proposals
from eventcap.data.video import Proposals
from eventcap.modeling.linear import limit_kernel_cache
from eventcap.proposals.anchor_training import AnchorConfig, build_proposer, train_anchors
from eventcap.proposals.proposer import SelectionConfig, distinct_timelines, select_events
from eventcap.scoring.proposals import score_proposals
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import labelled, load_references, load_split
from stages.common.trial import predicted_videos


class AnchorEntry(Config):
    captioner: str


def main(name: str) -> None:
    limit_kernel_cache()
    config = load_params("anchors.settings", AnchorConfig)
    captioner = paths.PARTS / load_params(f"anchors.models.{name}", AnchorEntry).captioner
    store = FeatureStore(paths.FEATURES)
    videos = load_split(paths.EVENTS, "train", store)
    footage, spans = zip(*distinct_timelines(labelled(videos, store)), strict=True)
    references = load_references(paths.EVENTS, "heldout")
    heldout = bare([load_split(paths.EVENTS, "heldout", store)])
    with training_job(f"anchors/{name}", captioner, paths.EVENTS, paths.FEATURES) as job:
        model = build_proposer(Transformer.load(captioner), spans, config)
        encoded = model.encode([store.footage(video) for video in heldout])

        def f1(found: list[Proposals], selection: SelectionConfig | None = None) -> float:
            if selection:
                events = (select_events(proposals, selection) for proposals in found)
                found = [Proposals(spans, np.ones(len(spans))) for spans in events]
            by_id = {video.id: own for video, own in zip(heldout, found, strict=True)}
            return score_proposals(by_id, references, recall=None).metrics()["f1"]

        train_anchors(
            model, footage, spans, config.train, job, lambda: f1(model.propose_encoded(encoded))
        )
        selection = max(config.selection.options, key=partial(f1, model.propose_encoded(encoded)))
        model.spec = model.spec.model_copy(update={"selection": selection})
        model.save(paths.PARTS / "anchors" / name)
        val = predicted_videos(store)
        found = model.propose([store.footage(video) for video in val])
        proposals = {video.id: own for video, own in zip(val, found, strict=True)}
        write_proposals(paths.PROPOSALS / "estevam" / f"{name}.json", proposals)


if __name__ == "__main__":
    run(main)
