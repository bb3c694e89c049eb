"""Drawing scenes, and encoding them as H.264."""

from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from eventcap.demo.scenes import Actor, Scene

Pixels = NDArray[np.uint8]  # (frames, side, side, RGB)
Floats = NDArray[np.float32]

PAINTS = {
    "red": (230, 20, 20),
    "green": (20, 240, 20),
    "blue": (20, 50, 240),
    "yellow": (240, 220, 30),
    "purple": (160, 0, 220),
    "white": (250, 250, 250),
}
HEADINGS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
FAINT = 0.5  # the size and opacity of a faint shape

# Distance to the outline of a shape of radius 1, negative inside; y points down.
_OUTLINES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "ring": lambda x, y: abs(np.sqrt(x * x + y * y) - 0.82) - 0.18,
    "square": lambda x, y: np.maximum(abs(x), abs(y)) - 0.9,
    "triangle": lambda x, y: np.maximum(0.89 * abs(x) - 0.45 * (y + 1), y - 1),
    "bar": lambda x, y: np.maximum(abs(x) - 1, abs(y) - 0.25),
}


def draw_scene(scene: Scene, side: int, fps: int, rng: Generator) -> Pixels:
    frames = _backdrop(round(scene.duration * fps), side, rng)
    for actor in scene.actors:
        shown = frames[round(actor.start * fps) : round(actor.end * fps)]
        dx, dy = HEADINGS[str(actor.meaning.motion)]
        along, lane = np.linspace(-0.5, 0.5, len(shown)), actor.lane
        places = np.stack([0.5 + dx * along, 0.5 + dy * along], axis=1)
        places[:, abs(dx)] = lane
        _paint(shown, actor, places)
    return frames


def draw_still(actor: Actor, side: int, rng: Generator) -> Pixels:
    frames = _backdrop(1, side, rng)
    _paint(frames, actor, np.array([[actor.lane, rng.random()]]))
    return frames


def _backdrop(count: int, side: int, rng: Generator) -> Pixels:
    shade = rng.integers(122, 130) + rng.integers(0, 4, 3)
    return np.tile(np.full((side, side, 3), shade, np.uint8), (count, 1, 1, 1))


def _paint(frames: Pixels, actor: Actor, places: NDArray[np.float64]) -> None:
    """Paint `actor` at an (x, y) a frame, each from 0 to 1 of the room that the picture leaves."""
    side, strength = frames.shape[1], FAINT if actor.faint else 1.0
    radius = actor.radius * side * strength
    box = int(2 * radius) + 3
    centres = box / 2 + places * (side - box)
    corners = (centres - box / 2).astype(int)
    offsets = ((corners - centres)[..., None] + np.arange(box) + 0.5) / radius
    x, y = offsets.astype(np.float32).transpose(1, 0, 2)
    distance = _OUTLINES[str(actor.meaning.shape)](x[:, None, :], y[:, :, None])
    covers = strength * np.clip(0.5 - distance * radius, 0, 1)[..., None]  # a one-pixel soft edge
    paint = np.array(PAINTS[str(actor.meaning.colour)], np.float32)
    for frame, (left, top), cover in zip(frames, corners, covers, strict=True):
        patch = frame[top : top + box, left : left + box]
        patch[:] = patch + cover * (paint - patch)


def write_video(path: Path, frames: Pixels, fps: int) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "20"})
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = frames.shape[1:3], "yuv420p"
        codec.thread_count = 1  # the bytes would depend on the number of cores
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(frame, "rgb24")))
        container.mux(stream.encode())
