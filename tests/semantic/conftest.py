import numpy as np
import pytest
import torch

from benchmarks.plain_inputs import plain_inputs
from eventcap.captioning.search import SearchConfig
from eventcap.captioning.transformer import Transformer, TransformerConfig, TransformerSpec
from eventcap.data.store import Footage, Track
from eventcap.data.video import Event


@pytest.fixture
def footage():
    rng = np.random.default_rng(0)

    def video(seconds):
        tracks = {
            "rgb": Track(rng.normal(size=(seconds // 2, 16)).astype("f4"), 2.0),
            "audio": Track(rng.normal(size=(seconds, 8)).astype("f4"), 1.0),
        }
        return Footage(f"video{seconds}", seconds, tracks, (Event(0, 3, "so " * seconds),))

    return [video(seconds) for seconds in (20, 4, 12, 34)]


@pytest.fixture
def make_captioner():
    def make(kind, expressions, beam=1, max_tokens=8, words="abcdefghij", pretrained=None, **more):
        torch.manual_seed(0)
        spoken = ["so"] * ("speech" in expressions)
        inputs = plain_inputs({"rgb": (16, 2), "audio": (8, 1)}, expressions, spoken)
        shape = {"layers": 2, "heads": 2, "dropout": 0.1, "max_width": None, "word_width": 12}
        spec = TransformerSpec(
            words=list(words),
            search=SearchConfig(beam=beam, max_tokens=max_tokens),
            model=TransformerConfig(kind=kind, **shape, **more),
            pretrained_width=pretrained,
        )
        return Transformer(spec, inputs).eval()

    return make
