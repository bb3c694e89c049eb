"""Bring in another system's proposals, so that a row can score or caption them."""

from pathlib import Path

from eventcap.core.config import Config, Paper
from eventcap.core.errors import EventcapError
from eventcap.data.submission import read_proposals, write_proposals
from eventcap.data.video import bare_id
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split


class SuppliedConfig(Config):
    paper: Paper
    file: str


def main(name: str) -> None:
    config = load_params(f"supplied.{name}", SuppliedConfig)
    val = {bare_id(video.id) for video in load_split(paths.VIDEOS, "val")}
    found = {v: own for v, own in read_proposals(Path(config.file)).items() if bare_id(v) in val}
    if not found:
        raise EventcapError(f"{config.file}: names none of the validation videos")
    write_proposals(paths.PROPOSALS / config.paper / f"{name}.json", found)


if __name__ == "__main__":
    run(main)
