from itertools import product

import numpy as np
import pytest

from eventcap.demo.language import (
    COLOURS,
    MOTIONS,
    NAMES,
    SHAPES,
    SOUNDS,
    Meaning,
    describe,
    read_meaning,
    remark,
)


@pytest.mark.parametrize(
    ("sentence", "meaning"),
    [
        ("A red ring moves left.", Meaning("red", "ring", "left")),
        ("the navy box drifts upwards while humming", Meaning("blue", "square", "up", "hum")),
        ("A golden wedge called Pip.", Meaning("yellow", "triangle", name="Pip")),
        ("a red crimson bar moves left right", Meaning("red", "bar")),
        ("a bored upstart is boxing", Meaning()),
    ],
)
def test_sentences_are_read_by_whole_words_and_hedging_earns_nothing(sentence, meaning):
    assert read_meaning(sentence) == meaning


def test_every_paraphrase_reads_back():
    rng = np.random.default_rng(0)
    for parts in product(COLOURS, SHAPES, MOTIONS, [None, *SOUNDS], [None, *NAMES]):
        assert read_meaning(describe(Meaning(*parts), rng, rng.integers(2))) == parts


def test_one_meaning_has_many_wordings():
    rng = np.random.default_rng(0)
    assert len({describe(Meaning("red", "ring", "up"), rng) for _ in range(200)}) > 20


def test_the_narrator_gives_away_the_name_alone():
    rng = np.random.default_rng(0)
    for name in [None, *NAMES] * 30:
        assert read_meaning(remark(name, rng)) == Meaning(name=name)
