import numpy as np
import pytest
import torch

from benchmarks.plain_inputs import plain_inputs
from eventcap.data.store import Footage, Track
from eventcap.data.video import Event
from eventcap.proposals.bmn import Bmn, BmnSpec


class Planted:
    """Videos of 24 one-second rows, in which each of a few topics shows as a vector of its own."""

    width, rows, topics = 16, 24, 12

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.looks = self.rng.standard_normal((self.topics, self.width))
        self.inputs, self.made = plain_inputs({"rgb": (self.width, 1)}), 0

    def video(self):
        """Footage, and its three events of unequal lengths."""
        cuts = np.sort(self.rng.choice(np.arange(3, self.rows, 3), 2, replace=False))
        edges = [0, *cuts.tolist(), self.rows]
        topics = self.rng.choice(self.topics, 3, replace=False)
        rows = self.looks[topics.repeat(np.diff(edges))]
        rows = (rows + 0.3 * self.rng.standard_normal(rows.shape)).astype(np.float32)
        events = [Event(edges[i], edges[i + 1], f"see t{t}") for i, t in enumerate(topics)]
        self.made += 1
        return Footage(f"v{self.made}", float(self.rows), {"rgb": Track(rows, 1.0)}), events

    def bmn(self):
        sizes = {"width": 16, "samples": 4, "sampled_width": 16, "map_width": 8}
        spec = {
            "model": {"length": self.rows, "dilations": [1], "dropout": 0.0, **sizes},
            "soft_nms": {"keep": 20, "sigma": 0.4, "low": 0.5, "high": 0.9},
            "selection": {"max_overlap": 0.5, "min_score": 0.1, "max_events": 3},
        }
        return Bmn(BmnSpec.model_validate(spec), self.inputs)


@pytest.fixture
def planted():
    torch.manual_seed(0)
    return Planted()
