import numpy as np
import pytest
import torch

from benchmarks.plain_inputs import plain_inputs
from eventcap.data.store import Footage, Track
from eventcap.data.video import Event
from eventcap.story.finder_training import FinderConfig, train_finder
from eventcap.story.teller_training import TellerConfig, train_teller
from eventcap.training.config import Job

WIDTH = 12
ACTIONS = ["a dog barks", "a cat sleeps", "the red car stops", "two men talk", "rain falls"]
LOOKS = 2 * np.eye(len(ACTIONS), WIDTH, dtype="f4")
SETTINGS = {
    "align": {
        "inputs": ["rgb"],
        "cells": 16,
        "components": 8,
        "words": 30,
        "length_spread": 0.6,
        "cohesion": 4.0,
        "matching": 8.0,
        "ridge": 0.02,
        "rounds": 2,
    },
    "finder": {
        "inputs": ["rgb"],
        "model": {
            "cells": 16,
            "components": 8,
            "members": 2,
            "width": 24,
            "layers": 2,
            "dropout": 0.0,
            "content_dropout": 0.5,
        },
        "choice": {"recall_weight": 0.7, "max_events": 6},
        "proposals": 20,
        "train": {"epochs": 16, "batch_size": 8, "lr": 0.01, "precision": "float32"},
    },
    "teller": {
        "inputs": ["rgb"],
        "model": {
            "components": 8,
            "width": 16,
            "layers": 1,
            "heads": 2,
            "dropout": 0.0,
            "input_dropout": 0.1,
        },
        "min_count": 1,
        "phrases": 100,
        "forecast": {"sharpness": 2.0, "context": 1.0, "ridge": 1.0, "rank": 16},
        "search": {"beam": 3, "max_tokens": 8},
        "consensus": {
            "offers": 4,
            "min_odds": 0.03,
            "min_ending": 0.4,
            "fluency": 0.01,
            "orders": [1, 1, 1, 1],
            "rarity": 1.0,
            "brevity": 0.5,
            "length_fit": 1.0,
        },
        "train": {"epochs": 10, "batch_size": 16, "lr": 0.01, "precision": "float32"},
    },
}


@pytest.fixture(scope="session")
def settings():
    return SETTINGS


@pytest.fixture(scope="session")
def make_videos():
    """Videos of 16 rows in which two to four different actions follow each other."""

    def make(count, seed, noise=0.2):
        rng, videos = np.random.default_rng(seed), []
        for number in range(count):
            actions = rng.permutation(len(ACTIONS))[: rng.integers(2, 5)]
            lengths = 2 + rng.multinomial(16 - 2 * len(actions), rng.dirichlet([2] * len(actions)))
            rows = LOOKS[actions.repeat(lengths)] + rng.normal(0, noise, (16, WIDTH)).astype("f4")
            edges = (2.0 * np.append(0, lengths.cumsum())).tolist()
            sentences = [ACTIONS[action].capitalize() + "." for action in actions]
            footage = Footage(f"video{seed}-{number}", 32.0, {"rgb": Track(rows, 2.0)})
            videos.append((footage, list(map(Event, edges, edges[1:], sentences))))
        return videos

    return make


@pytest.fixture(scope="session")
def inputs():
    return plain_inputs({"rgb": (WIDTH, 2)})


@pytest.fixture(scope="session")
def finder(make_videos, inputs):
    torch.manual_seed(0)
    timed = [(v, np.array([(e.start, e.end) for e in events])) for v, events in make_videos(64, 0)]
    return train_finder(FinderConfig(**SETTINGS["finder"]), inputs, timed, [], Job())


@pytest.fixture(scope="session")
def teller(make_videos, inputs):
    torch.manual_seed(0)
    return train_teller(TellerConfig(**SETTINGS["teller"]), inputs, make_videos(64, 0), [], Job())
