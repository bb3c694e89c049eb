import numpy as np
import pytest

from eventcap.core.config import validate
from eventcap.features.config import ExtractConfig

SMALL_I3D = {
    "weights": "seed:0",
    "network": {"variant": "heavy", "depth": 18, "base_channels": 8, "stages": 2},
    "fps": 8,
    "window": 4,
    "stride": 2,
    "short_side": 32,
    "crop": 32,
    "precision": "float32",
    "normalize": True,
}
STREAMS = {
    "rgb": {"kind": "i3d", **SMALL_I3D},
    "flow": {"kind": "flow", **SMALL_I3D},
    "frames": {
        "kind": "image",
        "weights": "seed:0",
        "network": {"size": 32, "base_channels": 8, "stages": 2},
        "fps": 2,
        "precision": "float32",
        "normalize": False,
    },
}


@pytest.fixture(scope="session")
def configure():
    """Settings with the named small streams; a keyword `streams` gives others in full."""

    def make(*names, change=(), **settings):
        streams = {name: STREAMS[name] | dict(change) for name in names}
        block = {"videos": "videos", "streams": streams} | settings
        return validate(ExtractConfig, block, "params.yaml", "extract")

    return make


@pytest.fixture(scope="session")
def drifting():
    """Frames of a seeded texture that moves `speed` pixels to the right in each."""

    def make(count, seed=0, speed=1):
        tiles = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
        texture = tiles.repeat(4, 0).repeat(4, 1)
        return [np.roll(texture, speed * number, 1) for number in range(count)]

    return make
