"""The Attention-LSTM at the published size, with ActivityNet's vocabulary and a beam of five."""

import time
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Result, measure

WORDS, WIDTH, ROWS, DURATION, BEAM = 10_000, 2048, 47, 120.0, 5
TOKENS = 15  # an untrained model never stops, so it is stopped at a sentence's mean length


def _case(count: int) -> tuple[Any, Any, Any]:
    import torch

    from benchmarks.plain_inputs import plain_inputs
    from eventcap.captioning.lstm import AttentionLstm, LstmSpec
    from eventcap.data.store import Footage, Track

    torch.manual_seed(0)
    rng, stride = np.random.default_rng(0), DURATION / ROWS
    spec = {
        "words": [f"w{number}" for number in range(WORDS)],
        "search": {"beam": BEAM, "max_tokens": TOKENS},
        "model": {"width": 512, "dropout": 0.5, "max_frames": 80},
    }
    model = AttentionLstm(
        LstmSpec.model_validate(spec), plain_inputs({"rgb": (WIDTH, stride)})
    ).eval()
    track = Track(rng.standard_normal((ROWS, WIDTH), np.float32), stride)
    spans = np.sort(rng.random((count, 2))) * DURATION
    return model, Footage("video", DURATION, {"rgb": track}), spans


def decode(count: int, together: bool) -> float:
    model, footage, spans = _case(count)
    model.caption([footage], [spans[:1]])
    start = time.perf_counter()
    for batch in [spans] if together else spans[:, None]:
        model.caption([footage], [batch])
    return time.perf_counter() - start


def compare(count: int) -> Result:
    baseline = "the same search, one proposal at a time"
    return Result(measure(decode, count, True), measure(decode, count, False), baseline)


# Sizes are proposals of one video.
BENCHMARKS = {"lstm-decode": partial(compare, 10), "lstm-decode-large": partial(compare, 100)}
