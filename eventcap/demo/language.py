"""What the demo's sentences say, the ways that they say it, and how to read it back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from numpy.random import Generator

T = TypeVar("T")

# Each meaning has its wordings. No wording belongs to two meanings, so reading is unambiguous.
COLOURS = {
    "red": ("red", "crimson"),
    "green": ("green", "lime"),
    "blue": ("blue", "navy"),
    "yellow": ("yellow", "golden"),
    "purple": ("purple", "violet"),
    "white": ("white", "snowy"),
}
SHAPES = {
    "ring": ("ring", "hoop"),
    "square": ("square", "box"),
    "triangle": ("triangle", "wedge"),
    "bar": ("bar", "dash"),
}
MOTIONS = {
    "left": ("left", "leftwards"),
    "right": ("right", "rightwards"),
    "up": ("up", "upwards"),
    "down": ("down", "downwards"),
}
SOUNDS = {
    "beep": ("beeps", "beeping"),
    "hum": ("hums", "humming"),
    "click": ("clicks", "clicking"),
    "whistle": ("whistles", "whistling"),
}
NAMES = ("Pip", "Momo", "Ziggy", "Bix", "Lulu", "Taz")

_VERBS = ("moves", "slides", "drifts")
# One style for each annotation of the validation videos; training videos take the first.
_SENTENCES = (
    ("A {subject} {verb} {way}", "A {subject} {verb} {way} across the screen"),
    ("The {subject} {verb} {way}", "A {subject} appears and {verb} {way}"),
)
_STILLS = ("A {subject}", "A {subject} on a grey background", "A picture of a {subject}")
_INTRODUCTIONS = ("here comes {name}", "this one is {name}", "say hello to {name}", "look, {name}")
_CHATTER = ("keep watching", "here comes another one", "look at that", "this one is nice", "okay")


class Meaning(NamedTuple):
    """What a sentence says. `sound` can only be heard, and `name` is only spoken."""

    colour: str | None = None
    shape: str | None = None
    motion: str | None = None
    sound: str | None = None
    name: str | None = None

    @property
    def visible(self) -> tuple[str | None, str | None, str | None]:
        return self.colour, self.shape, self.motion


def read_meaning(sentence: str) -> Meaning:
    """The meaning of any paraphrase. A part that is left out, or contradicted, is None."""
    words = set(re.findall(r"[a-z]+", sentence.lower()))

    def only(wordings: Mapping[str, Iterable[str]]) -> str | None:
        found = [meaning for meaning, forms in wordings.items() if not words.isdisjoint(forms)]
        return found[0] if len(found) == 1 else None

    names = {name: [name.lower()] for name in NAMES}
    return Meaning(only(COLOURS), only(SHAPES), only(MOTIONS), only(SOUNDS), only(names))


def pick(options: Iterable[T], rng: Generator) -> T:
    listed = list(options)
    return listed[rng.integers(len(listed))]


def describe(meaning: Meaning, rng: Generator, style: int = 0) -> str:
    """A sentence with that meaning: an event's if it has a motion, and otherwise an image's."""

    def usually(forms: Sequence[str]) -> str:
        return forms[0] if rng.random() < 0.8 else pick(forms[1:], rng)

    subject = f"{usually(COLOURS[str(meaning.colour)])} {usually(SHAPES[str(meaning.shape)])}"
    if meaning.name:
        subject += f" {usually(('named', 'called'))} {meaning.name}"
    if not meaning.motion:
        return pick(_STILLS, rng).format(subject=subject) + "."
    template = usually((*_SENTENCES[style], *_SENTENCES[1 - style]))
    way = usually(MOTIONS[meaning.motion])
    sentence = template.format(subject=subject, verb=usually(_VERBS), way=way)
    if meaning.sound:
        finite, participle = SOUNDS[meaning.sound]
        sentence += usually((f" and {finite}", f" while {participle}"))
    return sentence + "."


def remark(name: str | None, rng: Generator) -> str:
    """What the narrator says about a shape: its name, if it has one."""
    return pick(_INTRODUCTIONS, rng).format(name=name) if name else pick(_CHATTER, rng)
