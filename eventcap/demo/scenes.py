"""What happens in a demo video, and when."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from eventcap.demo.language import COLOURS, MOTIONS, NAMES, SHAPES, SOUNDS, Meaning, pick

SOUNDING, NAMED = 0.7, 0.7  # shares of the events; only a narrated video has names
PAUSE_SECONDS = (0.5, 1.5)
# One long wait a video, before its first event or after its last, so that equal splits fit badly.
LULL_SECONDS = (3.0, 9.0)
# Of the shorter event. Much more, and a span would not say which of two shapes it is about.
OVERLAP = (0.1, 0.25)


@dataclass(frozen=True, slots=True)
class Genre:
    """The character of a set of videos. Ranges include both ends."""

    events: tuple[int, int]
    seconds: tuple[float, float]
    overlapping: float = 0.0  # share of the events that start before the last one ends
    faint: float = 0.0  # share of the shapes that are small and dim, and not annotated


CAPTIONED = Genre(events=(3, 7), seconds=(2.4, 9.0), overlapping=0.15)
TEACHERS = {
    "activity": Genre(events=(2, 3), seconds=(4.0, 10.0)),
    "action": Genre(events=(5, 8), seconds=(1.0, 3.0), overlapping=0.1),
    "highlight": Genre(events=(3, 6), seconds=(2.0, 6.0), faint=0.5),
}


@dataclass(frozen=True, slots=True)
class Actor:
    """One shape's time on screen. Lengths are shares of the picture's side."""

    meaning: Meaning
    start: float
    end: float
    radius: float
    lane: float  # where it crosses, from 0 to 1, at right angles to its motion
    faint: bool = False


@dataclass(frozen=True, slots=True)
class Scene:
    duration: float
    actors: tuple[Actor, ...]  # in order of start
    narrated: bool = False


def plan_scene(genre: Genre, fps: int, rng: Generator, narrated: bool = False) -> Scene:
    """A random scene whose times all fall on frames."""

    def on_frame(seconds: float) -> float:
        return round(seconds * fps) / fps

    count = int(rng.integers(*genre.events, endpoint=True))
    faint = rng.random(count) < genre.faint
    faint[rng.integers(count)] = False
    lead, tail = rng.permutation([0.0, rng.uniform(*LULL_SECONDS)]).tolist()
    actors: list[Actor] = []
    for is_faint in faint:
        length = on_frame(np.exp(rng.uniform(*np.log(genre.seconds))))
        last = actors[-1] if actors else None
        start, lane = (last.end if last else lead), rng.random()
        if last and rng.random() < genre.overlapping:
            start -= rng.uniform(*OVERLAP) * min(length, last.end - last.start)
            lane = float(last.lane < 0.5)
        else:
            start += rng.uniform(*PAUSE_SECONDS)
        start = on_frame(start)
        end = on_frame(start + length)
        meaning = _meaning(last.meaning if last else Meaning(), narrated, rng)
        actors.append(Actor(meaning, start, end, _radius(rng), lane, bool(is_faint)))
    # Whole seconds, so that one-second clips cover the video and their rows keep time with it.
    duration = float(np.ceil(actors[-1].end + tail))
    return Scene(duration, tuple(actors), narrated)


def plan_still(rng: Generator) -> Actor:
    meaning = Meaning(pick(COLOURS, rng), pick(SHAPES, rng))
    return Actor(meaning, 0.0, 1.0, _radius(rng), rng.random())


def _radius(rng: Generator) -> float:
    return rng.uniform(0.19, 0.21)


def _meaning(last: Meaning, narrated: bool, rng: Generator) -> Meaning:
    return Meaning(
        colour=pick((colour for colour in COLOURS if colour != last.colour), rng),
        shape=pick(SHAPES, rng),
        motion=pick(MOTIONS, rng),
        sound=pick(SOUNDS, rng) if rng.random() < SOUNDING else None,
        name=pick(NAMES, rng) if narrated and rng.random() < NAMED else None,
    )
