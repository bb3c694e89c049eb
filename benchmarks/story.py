"""Inference of `best`: the finder's events and the teller's sentences, on UCA-sized models.

The parts are trained for a moment on UCA's sentences, so that sentences end as real ones do. The
baseline narrates the same events in the same models, but reaches a consensus in the usual way: it
samples sentences from the decoder and keeps the one that shares most phrases with the others.
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Result, measure, real_data

SAMPLES = 32
TRAINING_VIDEOS = 200


def _footage(split: str, count: int, repeats: int = 1) -> list[tuple[Any, Any]]:
    import numpy as np

    from eventcap.data.annotations import read_annotations
    from eventcap.data.store import Footage, Track

    root, found = real_data("uca"), []
    for video in read_annotations(root / f"{split}.json")[:count]:
        rows = np.load(root / "features" / "rgb" / f"{video.id}.npy").repeat(repeats, axis=0)
        tracks = {"rgb": Track(rows, video.duration / len(rows))}
        found.append((Footage(video.id, video.duration, tracks), video))
    return found


def _train(folder: Path) -> None:
    import torch

    from benchmarks.plain_inputs import plain_inputs
    from eventcap.core.files import read_yaml
    from eventcap.story.finder_training import FinderConfig, train_finder
    from eventcap.story.teller_training import TellerConfig, train_teller
    from eventcap.training.config import Job

    torch.manual_seed(0)
    demo = read_yaml(Path(__file__).parents[1] / "profiles" / "demo.yaml")
    finder, teller = demo["finder"]["settings"], demo["teller"]["settings"]
    finder["model"] |= {"components": 128, "members": 3, "layers": 4}
    finder["train"] |= {"epochs": 4}
    teller["model"] |= {"components": 384, "width": 128, "layers": 2, "heads": 4, "ffn_width": 256}
    teller |= {"phrases": 6000, "search": {"beam": 12, "max_tokens": 30}}
    teller["consensus"] |= {"fluency": 0.004}
    teller["train"] |= {"epochs": 4}
    inputs, videos = plain_inputs({"rgb": (1024, 2)}), _footage("train", TRAINING_VIDEOS)
    timed, told = [(f, v.spans) for f, v in videos], [(f, v.events) for f, v in videos]
    train_finder(FinderConfig(**finder), inputs, timed, [], Job()).save(folder / "finder")
    train_teller(TellerConfig(**teller), inputs, told, [], Job()).save(folder / "teller")


def _sample_and_rank(teller: Any, segments: list[Any]) -> list[str]:
    import torch

    from eventcap.data.text import END, PAD, START
    from eventcap.story.phrases import UNLISTED

    decoding = teller.start(teller.sources(segments))
    tokens = [torch.full((len(segments), SAMPLES), START)]
    ended = torch.zeros_like(tokens[0], dtype=torch.bool)
    while len(tokens) <= teller.spec.search.max_tokens and not ended.all():
        chances = decoding.step(tokens[-1]).softmax(-1).cumsum(-1)
        drawn = torch.searchsorted(chances, torch.rand(*ended.shape, 1) * chances[..., -1:])[..., 0]
        ended |= drawn == END
        tokens.append(drawn.masked_fill(ended, PAD))
    samples = torch.stack(tokens[1:], dim=-1)
    found = teller.phrases.find(samples.flatten(0, 1)).view(len(segments), SAMPLES, -1)
    held = torch.zeros(*found.shape[:2], len(teller.phrases)).scatter_(2, found, 1)
    held = torch.nn.functional.normalize(held[..., UNLISTED + 1 :], dim=-1)
    best = (held @ held.sum(dim=1)[..., None])[..., 0].argmax(dim=1)
    chosen = samples[torch.arange(len(segments)), best]
    return [teller.vocabulary.decode(ids[ids != PAD].tolist()) for ids in chosen]


def _narrate(folder: Path, videos: int, repeats: int, sampled: bool) -> float:
    import torch

    from eventcap.captioning.captioner import Segment
    from eventcap.story.finder import Finder
    from eventcap.story.teller import SEGMENTS_A_BATCH, Teller

    finder, teller = Finder.load(folder / "finder").cpu(), Teller.load(folder / "teller").cpu()
    footage = [video for video, _ in _footage("val", videos, repeats)]
    start = time.perf_counter()
    spans = finder.find_events(footage)
    if sampled:
        views = zip(map(teller.inputs.view, footage), spans, strict=True)
        segments = [Segment(view, span) for view, own in views for span in own.tolist()]
        with torch.inference_mode():
            for first in range(0, len(segments), SEGMENTS_A_BATCH):
                _sample_and_rank(teller, segments[first : first + SEGMENTS_A_BATCH])
    else:
        teller.narrate(footage, spans)
    return time.perf_counter() - start


def versus(videos: int, repeats: int) -> Result:
    real_data("uca")
    with tempfile.TemporaryDirectory() as name:
        measure(_train, Path(name))
        ours, usual = (measure(_narrate, Path(name), videos, repeats, s) for s in (False, True))
    return Result(ours, usual, f"consensus among {SAMPLES} sampled sentences")


BENCHMARKS = {
    "best-small": partial(versus, 10, 1),
    "best": partial(versus, 100, 32),  # 1,024 rows a video
}
