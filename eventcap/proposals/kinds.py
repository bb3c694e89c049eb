"""The proposal models that a folder may hold."""

from pathlib import Path

from eventcap.modeling.part import load_part
from eventcap.proposals.anchors import AnchorProposer
from eventcap.proposals.bmn import Bmn
from eventcap.proposals.proposer import Proposer
from eventcap.story.finder import Finder

KINDS: list[type[Proposer]] = [AnchorProposer, Bmn, Finder]


def load_proposer(folder: Path) -> Proposer:
    return load_part(folder, KINDS)
