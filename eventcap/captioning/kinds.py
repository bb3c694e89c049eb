"""The captioners that a folder may hold."""

from pathlib import Path

from eventcap.captioning.captioner import Captioner
from eventcap.captioning.lstm import AttentionLstm
from eventcap.captioning.transformer import Transformer
from eventcap.modeling.part import load_part
from eventcap.story.teller import Teller

KINDS: list[type[Captioner]] = [Transformer, AttentionLstm, Teller]


def load_captioner(folder: Path) -> Captioner:
    return load_part(folder, KINDS)
