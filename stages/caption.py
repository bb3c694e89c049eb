"""A row of a table: caption a file of proposals, and the true segments."""

from functools import partial
from pathlib import Path

from eventcap.captioning.kinds import load_captioner
from eventcap.core.config import Config, Paper
from eventcap.data.store import FeatureStore
from eventcap.data.submission import read_proposals
from stages.common import paths
from stages.common.captions import write_row
from stages.common.main import run
from stages.common.params import load_params
from stages.common.trial import predicted_videos


class CaptionRow(Config):
    paper: Paper
    captioner: str
    proposals: str


def main(name: str) -> None:
    row, store = load_params(f"caption.{name}", CaptionRow), FeatureStore(paths.FEATURES)
    captioner = load_captioner(paths.PARTS / row.captioner)
    videos = predicted_videos(store)
    spans = {key: found.spans for key, found in read_proposals(Path(row.proposals)).items()}
    describe = partial(captioner.caption, [store.footage(video) for video in videos])
    write_row(paths.CAPTIONS / row.paper / name, videos, spans, describe)


if __name__ == "__main__":
    run(main)
