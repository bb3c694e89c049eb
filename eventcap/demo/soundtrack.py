"""What a scene sounds like: audio features, and the narrator's words."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from eventcap.data.video import Event
from eventcap.demo.language import NAMES, SOUNDS, pick, remark
from eventcap.demo.scenes import Scene

AUDIO_WIDTH, AUDIO_STRIDE = 128, 0.96  # as VGGish's
LOUDNESS = (0.1, 0.6)  # against noise of deviation 1: the quietest are often missed
MISHEARD = 0.1  # share of the names that the subtitles get wrong

_SIGNATURES = dict(
    zip(SOUNDS, np.random.default_rng(0).normal(size=(len(SOUNDS), AUDIO_WIDTH)), strict=True)
)


def audio_rows(scene: Scene, rng: Generator) -> NDArray[np.float32]:
    """Noise, plus each sound's signature in proportion to how much of a row it fills."""
    starts = np.arange(max(1, math.floor(scene.duration / AUDIO_STRIDE))) * AUDIO_STRIDE
    rows = rng.normal(size=(len(starts), AUDIO_WIDTH))
    for actor in scene.actors:
        if actor.meaning.sound:
            heard = np.minimum(starts + AUDIO_STRIDE, actor.end) - np.maximum(starts, actor.start)
            shares = np.maximum(heard, 0) / AUDIO_STRIDE
            rows += rng.uniform(*LOUDNESS) * np.outer(shares, _SIGNATURES[actor.meaning.sound])
    return rows.astype(np.float32)


def narrate(scene: Scene, rng: Generator) -> list[Event]:
    """One cue for each shape, in the middle of its time on screen."""
    cues = []
    for actor in scene.actors:
        name, length = actor.meaning.name, actor.end - actor.start
        if name and rng.random() < MISHEARD:
            name = pick((other for other in NAMES if other != name), rng)
        start, end = actor.start + length * rng.uniform((0.25, 0.6), (0.4, 0.75))
        cues.append(Event(start, end, remark(name, rng)))
    return cues
