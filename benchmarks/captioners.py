"""The bi-modal captioner and its anchor heads, at the paper's sizes, on made-up features with
ActivityNet's real durations, spans and sentences. Each baseline is the same model at the same
precision, run the way that BMT's code runs it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness import Result, measure, real_data

STRIDES = {"rgb": 2.56, "audio": 0.96}
WIDTHS = {"rgb": 1024, "audio": 128}
TOKENS = 20


def set_up(count: int) -> tuple[Any, list[Any], list[Any]]:
    """The model, and `count` videos with their footage."""
    from collections import Counter

    import numpy as np
    import torch

    from eventcap.captioning.search import SearchConfig
    from eventcap.captioning.transformer import Transformer, TransformerSpec
    from eventcap.data.annotations import read_annotations
    from eventcap.data.dataset import repaired
    from eventcap.data.store import Footage, Track
    from eventcap.data.text import Vocabulary
    from eventcap.modeling.inputs import Inputs, InputsSpec, StreamSpec

    everything = read_annotations(real_data("annotations") / "activitynet-captions/train.json")
    videos, rng = [repaired(v, Counter()) for v in everything[:count]], np.random.default_rng(0)

    def track(name: str, duration: float) -> Track:
        shape = max(1, int(duration / STRIDES[name])), WIDTHS[name]
        return Track(rng.random(shape, np.float32), STRIDES[name])

    footage = [Footage(v.id, v.duration, {n: track(n, v.duration) for n in WIDTHS}) for v in videos]
    streams = {n: StreamSpec(family=n, width=WIDTHS[n], stride=STRIDES[n]) for n in WIDTHS}
    inputs = InputsSpec(
        expressions=list(WIDTHS), streams=streams, codebook_stream=None, speech_words=[]
    )
    spec = TransformerSpec(
        words=Vocabulary.fit(s for video in everything for s in video.paragraph).words,
        search=SearchConfig(beam=1, max_tokens=TOKENS),
        model=paper_settings("captioner")["bimodal"]["model"],
        pretrained_width=300,
    )
    torch.manual_seed(0)
    return Transformer(spec, Inputs(inputs, {})).eval(), videos, footage


def paper_settings(block: str) -> Any:
    import json
    from pathlib import Path

    from eventcap.project.create import TEMPLATE
    from eventcap.project.profiles import profile_params

    params = profile_params(TEMPLATE / "profiles", "activitynet", Path("unused"))
    return json.loads(json.dumps(params[block]["settings"]))


def one_epoch(model: Any, loss: Any, examples: Any, batch_size: int) -> float:
    from eventcap.training.config import Job, TrainConfig
    from eventcap.training.trainer import train

    start = time.perf_counter()
    train(model, loss, examples, TrainConfig(epochs=1, batch_size=batch_size, lr=5e-5), Job())
    return time.perf_counter() - start


def train_captioner(count: int, plain: bool) -> float:
    from eventcap.captioning.learning import Batch, Sentences, caption_loss, smoothed_divergence
    from eventcap.training.trainer import Examples

    model, videos, footage = set_up(count)
    sentences = Sentences(model, zip(footage, (video.events for video in videos), strict=True))

    def padded_loss(batch: Batch) -> Any:
        logits = model.generator(model.states(batch.sources, batch.tokens)).flatten(0, 1)
        return {"loss": smoothed_divergence(logits[batch.places], batch.targets, 0.7)}

    examples = Examples(sentences.lengths * (not plain), sentences.collate)
    return one_epoch(
        model, padded_loss if plain else partial(caption_loss, model, 0.7), examples, 32
    )


def decode(count: int, plain: bool) -> float:
    import numpy as np
    import torch

    from eventcap.captioning.captioner import Segment
    from eventcap.data.text import START

    model, videos, footage = set_up(count)
    rng = np.random.default_rng(0)
    spans = [np.sort(rng.uniform(0, video.duration, (100, 2))) for video in videos]
    start = time.perf_counter()
    if not plain:
        model.caption(footage, spans)
        return time.perf_counter() - start
    pairs = zip(map(model.inputs.view, footage), spans, strict=True)
    segments = [Segment(view, span) for view, own in pairs for span in own.tolist()]
    with torch.inference_mode():
        for first in range(0, len(segments), 32):
            sources = model.sources(segments[first : first + 32])
            tokens = torch.full((len(sources[0].mask), 1), START)
            for _ in range(TOKENS):
                logits = model.generator(model.states(sources, tokens))
                tokens = torch.cat([tokens, logits[:, -1:].argmax(-1)], dim=1)
    return time.perf_counter() - start


def train_anchors(count: int, plain: bool) -> float:
    from eventcap.modeling.layers import Padded
    from eventcap.proposals.anchor_training import AnchorConfig, Videos, build_proposer
    from eventcap.training.trainer import Examples

    captioner, videos, footage = set_up(count)
    model = build_proposer(captioner, videos, AnchorConfig(**paper_settings("anchors")))
    encoded = Videos(model, model.encode(footage), [video.spans for video in videos])
    lengths = [len(video.streams[0]) for video in encoded.encoded]
    if not plain:
        return one_epoch(model, encoded.loss, Examples(lengths, encoded.collate), 16)

    def collate(indices: Any, rng: Any) -> Any:
        cuts = zip(*(model.inputs.view(footage[index]).cut() for index in indices), strict=True)
        return [Padded.of(cut) for cut in cuts], encoded.collate(indices)

    def loss(batch: Any) -> Any:
        streams = [Padded(x * mask[..., None], mask) for x, mask in model.encoder(batch[0])]
        return encoded.loss([(s, *rest) for s, (_, *rest) in zip(streams, batch[1], strict=True)])  # type: ignore[misc]

    return one_epoch(model, loss, Examples([0] * len(lengths), collate), 16)


def versus(work: Callable[[int, bool], float], videos: int, baseline: str) -> Result:
    real_data("annotations")
    return Result(measure(work, videos, False), measure(work, videos, True), baseline)


_PADDED, _AGAIN = "random padded batches", "encoding and decoding again at each token"
_UNCACHED = "the frozen encoder at each step, on random padded batches"
BENCHMARKS = {
    "captioner-train-small": partial(versus, train_captioner, 40, _PADDED),
    "captioner-train": partial(versus, train_captioner, 300, _PADDED),
    "captioner-decode-small": partial(versus, decode, 1, _AGAIN),
    "captioner-decode": partial(versus, decode, 4, _AGAIN),
    "anchors-train-small": partial(versus, train_anchors, 32, _UNCACHED),
    "anchors-train": partial(versus, train_anchors, 128, _UNCACHED),
}
