"""The bi-modal captioner and its anchor heads, at the paper's sizes, on made-up features with
ActivityNet's real durations, spans and sentences. Each baseline is the same model at the same
precision, run the way that BMT's code runs it (plain_bmt.py)."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness import Result, measure, real_data

STRIDES = {"rgb": 2.56, "audio": 0.96}
WIDTHS = {"rgb": 1024, "audio": 128}
TOKENS, PROPOSALS, SMOOTHING = 20, 100, 0.7


def set_up(count: int) -> tuple[Any, list[Any], list[Any]]:
    """The model, and `count` videos with their footage."""
    from collections import Counter

    import numpy as np
    import torch

    from benchmarks.plain_inputs import plain_inputs
    from eventcap.captioning.search import SearchConfig
    from eventcap.captioning.transformer import Transformer, TransformerSpec
    from eventcap.data.annotations import read_annotations
    from eventcap.data.dataset import repaired
    from eventcap.data.store import Footage, Track
    from eventcap.data.text import Vocabulary
    from eventcap.modeling.linear import limit_kernel_cache

    limit_kernel_cache()  # as the stages do
    everything = read_annotations(real_data("annotations") / "activitynet-captions/train.json")
    videos, rng = [repaired(v, Counter()) for v in everything[:count]], np.random.default_rng(0)

    def track(name: str, duration: float) -> Track:
        shape = max(1, int(duration / STRIDES[name])), WIDTHS[name]
        return Track(rng.random(shape, np.float32), STRIDES[name])

    footage = [Footage(v.id, v.duration, {n: track(n, v.duration) for n in WIDTHS}) for v in videos]
    inputs = plain_inputs({name: (WIDTHS[name], STRIDES[name]) for name in WIDTHS})
    spec = TransformerSpec(
        words=Vocabulary.fit(s for video in everything for s in video.paragraph).words,
        search=SearchConfig(beam=1, max_tokens=TOKENS),
        model=paper_settings("captioner")["bimodal"]["model"],
        pretrained_width=300,
    )
    torch.manual_seed(0)
    return Transformer(spec, inputs).eval(), videos, footage


def paper_settings(block: str) -> Any:
    import json
    from pathlib import Path

    from eventcap.project.create import TEMPLATE
    from eventcap.project.profiles import profile_params

    params = profile_params(TEMPLATE / "profiles", "activitynet", Path("unused"))
    return json.loads(json.dumps(params[block]["settings"]))


def train_config(batch_size: int, epochs: int = 1) -> Any:
    from eventcap.training.config import TrainConfig

    return TrainConfig(epochs=epochs, batch_size=batch_size, lr=5e-5)


def train_captioner(count: int, plain: bool) -> float:
    from benchmarks import plain_bmt
    from eventcap.captioning import learning
    from eventcap.training.config import Job
    from eventcap.training.trainer import Examples, train

    model, videos, footage = set_up(count)
    captioned = [(seen, video.events) for seen, video in zip(footage, videos, strict=True)]
    config, start = train_config(32), time.perf_counter()
    if plain:
        sentences = learning.Sentences(model, captioned)
        examples = Examples([0] * len(sentences.lengths), sentences.collate)
        train(model, partial(plain_bmt.caption_loss, model, SMOOTHING), examples, config, Job())
    else:
        learning.train_captioner(model, captioned, SMOOTHING, config, Job(), None)
    return time.perf_counter() - start


def decode(count: int, plain: bool, timed: int = PROPOSALS) -> float:
    """The baseline captions `timed` of each video's proposals, and its time is scaled up."""
    import numpy as np

    from benchmarks import plain_bmt
    from eventcap.captioning.captioner import Segment

    model, videos, footage = set_up(count)
    rng = np.random.default_rng(0)
    spans = [np.sort(rng.uniform(0, video.duration, (PROPOSALS, 2))) for video in videos]
    start = time.perf_counter()
    if not plain:
        model.caption(footage, spans)
        return time.perf_counter() - start
    pairs = zip(map(model.inputs.view, footage), spans, strict=True)
    segments = [Segment(view, span) for view, own in pairs for span in own[:timed].tolist()]
    for first in range(0, len(segments), 32):
        plain_bmt.greedy(model, model.sources(segments[first : first + 32]), TOKENS)
    return (time.perf_counter() - start) * PROPOSALS / timed


def train_anchors(count: int, plain: bool) -> float:
    """A first epoch, so our side too encodes every video. Its later epochs do not."""
    from benchmarks import plain_bmt
    from eventcap.proposals import anchor_training
    from eventcap.training.config import Job
    from eventcap.training.trainer import Examples, train

    captioner, videos, footage = set_up(count)
    settings = anchor_training.AnchorConfig(**paper_settings("anchors"))
    spans = [video.spans for video in videos]
    model = anchor_training.build_proposer(captioner, spans, settings)
    del captioner
    config, start = train_config(16), time.perf_counter()
    if plain:
        collate = partial(plain_bmt.anchor_batch, anchor_training.Videos(model, footage, spans))
        loss = partial(plain_bmt.anchor_loss, model)
        train(model, loss, Examples([0] * count, collate), config, Job())
    else:
        anchor_training.train_anchors(model, footage, spans, config, Job(), None)
    return time.perf_counter() - start


def versus(work: Callable[[int, bool], float], videos: int, baseline: str) -> Result:
    real_data("annotations")
    return Result(measure(work, videos, False), measure(work, videos, True), baseline)


_PADDED, _AGAIN = "random padded batches", "encoding and decoding again at each token"
_UNCACHED = "the frozen encoder at each step, on random padded batches"
BENCHMARKS = {
    "captioner-train-small": partial(versus, train_captioner, 100, _PADDED),
    "captioner-train": partial(versus, train_captioner, 350, _PADDED),
    "captioner-decode-small": partial(versus, decode, 1, _AGAIN),
    "captioner-decode": partial(
        versus, partial(decode, timed=32), 4, f"{_AGAIN} (32 proposals a video timed, and scaled)"
    ),
    "anchors-train-small": partial(versus, train_anchors, 64, _UNCACHED),
    "anchors-train": partial(versus, train_anchors, 192, _UNCACHED),
}
