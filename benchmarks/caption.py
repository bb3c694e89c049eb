"""`eventcap caption` through its API, model loading included.

The bundle is untrained, so every sentence runs to the limit of 20 tokens: the worst case.
"""

import importlib
import itertools
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Result, measure, real_data

STRIDE = 2.56  # of ActivityNet's published I3D features
WIDTH = 1024


def untrained_parts(folder: Path, inputs: Any, width: int, words: int, max_tokens: int) -> None:
    """Save an anchor proposer and a transformer with seeded weights. The tests use them too."""
    import torch

    from eventcap.captioning.transformer import Transformer, TransformerSpec
    from eventcap.proposals.anchors import AnchorProposer, AnchorSpec

    torch.manual_seed(0)
    shape = {"layers": 1, "heads": 2, "dropout": 0.0, "max_width": width, "word_width": width}
    network = {"kind": "vanilla", **shape}
    captioner = {
        "words": [f"word{number}" for number in range(words)],
        "search": {"beam": 1, "max_tokens": max_tokens},
        "model": network,
        "pretrained_width": None,
    }
    stride = inputs.spec.streams[inputs.clock(0)].stride
    head = {"width": width, "dropout": 0.0, "negative_weight": 1.0, "proposals": 100}
    proposer = {
        "selection": {"max_overlap": 0.0, "min_score": 0.0, "max_events": 5},
        "encoder": network,
        "head": {**head, "global_ranking": True},
        "streams": [{"seconds": [stride * rows for rows in (3, 5, 8)], "kernels": [3, 9]}],
    }
    Transformer(TransformerSpec.model_validate(captioner), inputs).save(folder / "captioner")
    AnchorProposer(AnchorSpec.model_validate(proposer), inputs).save(folder / "proposer")


def _make_bundle(root: Path, durations: Sequence[float]) -> None:
    import numpy as np

    from eventcap.bundle import TrainingData, write_bundle
    from eventcap.data.annotations import write_annotations
    from eventcap.data.store import FeatureStore, Source, Track, write_stream
    from eventcap.data.video import Video
    from eventcap.features.config import ExtractConfig, ImportedStream
    from eventcap.modeling.inputs import Inputs

    rng = np.random.default_rng(0)
    videos = [Video(f"video{number}", seconds) for number, seconds in enumerate(durations)]
    tracks = (
        (v.id, Track(rng.standard_normal((round(v.duration / STRIDE), WIDTH), np.float32), STRIDE))
        for v in videos
    )
    write_stream(root / "store" / "rgb", Source(family="noise", width=WIDTH, settings={}), tracks)
    write_annotations(root / "videos.json", videos)
    store = FeatureStore(root / "store")
    untrained_parts(root, Inputs.fit(["rgb"], store, [store.footage(videos[0])]), 512, 10_000, 20)
    rgb = ImportedStream(
        kind="imported", files="{id}.npy", family="noise", width=WIDTH, normalize=False
    )
    layout, data = ExtractConfig(streams={"rgb": rgb}), TrainingData.of("noise", True, [120])
    parts = root / "proposer", root / "captioner"
    write_bundle(root / "bundle", "untrained", *parts, store, layout, data)


def _ours_stored(root: Path) -> float:
    from eventcap.api import caption

    importlib.import_module("eventcap.inference.stored")  # as the baseline, import off the clock
    start = time.perf_counter()
    caption(root / "videos.json", root / "bundle", root / "store")
    return time.perf_counter() - start


def _event_by_event(root: Path) -> float:
    from eventcap.data.annotations import read_annotations
    from eventcap.inference.trained import TrainedModel

    start = time.perf_counter()
    model = TrainedModel(root / "bundle")
    store = model.open_store(root / "store")
    for video in read_annotations(root / "videos.json"):
        for window in model.windows(store.footage(video)):
            for span in window.spans:
                model.captioner.caption([window.footage], [span[None]])
    return time.perf_counter() - start


def stored(durations: Sequence[float]) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        measure(_make_bundle, root, durations)
        ours, baseline = measure(_ours_stored, root), measure(_event_by_event, root)
    return Result(ours, baseline, "the same model, one event at a time")


def _ours_zero_shot(files: list[Path]) -> None:
    from eventcap.api import caption

    caption(files)


def _plain_zero_shot(files: list[Path]) -> None:
    """The same models, frames, prompt and cuts through transformers' own processors."""
    import av
    import numpy as np
    import torch
    import transformers as hf

    from eventcap.features.config import HUB
    from eventcap.zero_shot.change_points import change_points
    from eventcap.zero_shot.config import ZeroShotConfig

    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    config = ZeroShotConfig()
    resnet = hf.ResNetModel.from_pretrained(config.backbone.removeprefix(HUB))
    crop = hf.ConvNextImageProcessorPil.from_pretrained(config.backbone.removeprefix(HUB))
    vlm = hf.AutoModelForImageTextToText.from_pretrained(config.vlm, dtype=torch.float32)
    processor = reference_processor(config.vlm)
    for file in files:
        frames: list[Any] = []
        with av.open(file) as container:
            for frame in container.decode(video=0):
                if (frame.time or 0) >= len(frames) / config.fps:
                    frames.append(frame.to_image())
        rows = resnet(**crop(frames, return_tensors="pt")).pooler_output.flatten(1)
        lengths = (round(s * config.fps) for s in (config.shortest_seconds, config.longest_seconds))
        unit = torch.nn.functional.normalize(rows).numpy()
        edges = change_points(unit, config.penalty * config.fps, *lengths)
        for start, end in itertools.pairwise(edges):
            at = start + (end - start) * (np.arange(config.frames) + 0.5) / config.frames
            inputs = reference_inputs(processor, [frames[int(i)] for i in at], config.prompt)
            vlm.generate(
                **inputs, do_sample=False, use_cache=True, max_new_tokens=config.max_tokens
            )


def reference_processor(name: str) -> Any:
    import transformers as hf

    pictures = hf.Idefics3ImageProcessorPil.from_pretrained(name, do_image_splitting=False)
    return hf.Idefics3Processor(pictures, hf.AutoTokenizer.from_pretrained(name), image_seq_len=64)


def reference_inputs(processor: Any, images: list[Any], prompt: str) -> Any:
    content = [*({"type": "image"} for _ in images), {"type": "text", "text": prompt}]
    text = processor.tokenizer.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
    )
    return processor(text=text, images=[images], return_tensors="pt")


def zero_shot(pattern: str) -> Result:
    files = sorted(real_data("clips").glob(pattern))
    measure(_fetch_models)
    ours = measure(_ours_zero_shot, files)
    baseline = "transformers' processors in float32, no image splitting, an event at a time"
    return Result(ours, measure(_plain_zero_shot, files), baseline)


def _fetch_models() -> None:
    from eventcap.zero_shot.config import ZeroShotConfig
    from eventcap.zero_shot.model import ZeroShotModel

    ZeroShotModel(ZeroShotConfig())


BENCHMARKS = {
    "caption-features": partial(stored, [120.0] * 10),
    "caption-two-hours": partial(stored, [7200.0]),
    "caption-zero-shot-clip": partial(zero_shot, "demo.mp4"),
    "caption-zero-shot": partial(zero_shot, "*"),
}
