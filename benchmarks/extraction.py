"""From video files to rows, and from feature files to a store.

Loading the model is left out on both sides. The peers compute in float32; ours in its default
precision, which is bfloat16 where the hardware has it, or in float32 where the name says so.
A run fails unless both sides give the same rows.
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import mmaction_reference as reference
from benchmarks.harness import Result, measure, real_data

_STRIDES = {"i3d": 64, "c3d": 8}  # in frames of the video


def _stream(kind: str, video: Path, precision: str) -> Any:
    from eventcap.features.config import C3dStream, I3dStream, ImageStream
    from eventcap.features.decoding import open_video

    common: dict[str, Any] = {"kind": kind, "precision": precision, "normalize": False}
    if kind == "image":
        return ImageStream(weights="hf://google/siglip-base-patch16-224", fps=1, **common)
    if kind == "c3d":
        return C3dStream(weights="seed:0", pca=None, **common)
    with open_video(video) as file:  # mmaction2 takes every other frame
        return I3dStream(weights="hf://microsoft/resnet-50", fps=file.rate / 2, **common)


def _ours(kind: str, video: Path, precision: str, folder: Path) -> float:
    import numpy as np

    from eventcap.features import sources
    from eventcap.features.extractor import Extractor

    stream = sources.save_weights(_stream(kind, video, precision), folder)
    extractor = Extractor({kind: sources.load_backbone(stream, folder)})
    start = time.perf_counter()
    rows = extractor.footage(video).tracks[kind].rows
    seconds = time.perf_counter() - start
    np.save(folder / "ours.npy", rows)
    return seconds


def _mmaction(kind: str, video: Path, folder: Path) -> float:
    import numpy as np

    from eventcap.features import clip_backbones
    from eventcap.features.weights import WEIGHTS_FILE, read_tensors

    if kind == "i3d":
        clip_backbones.save_weights(_stream(kind, video, "float32"), folder)
    config, model = reference.recognizer(reference.CONFIGS[kind])
    model.backbone.load_state_dict(read_tensors(folder / WEIGHTS_FILE))
    start = time.perf_counter()
    rows = reference.features(config.val_pipeline, model, video, _STRIDES[kind])  # one crop
    seconds = time.perf_counter() - start
    np.save(folder / "peer.npy", rows)
    return seconds


def _transformers(kind: str, video: Path, folder: Path) -> float:
    import av
    import numpy as np
    import torch
    from transformers import SiglipImageProcessorPil, SiglipVisionModel

    name = _stream(kind, video, "float32").weights.removeprefix("hf://")
    model = SiglipVisionModel.from_pretrained(name)
    prepare = SiglipImageProcessorPil.from_pretrained(name)
    start = time.perf_counter()
    pictures: list[Any] = []
    with av.open(str(video)) as file:
        rate = float(file.streams.video[0].average_rate or 1)
        for count, frame in enumerate(file.decode(video=0), 1):
            if count / rate > len(pictures) + 0.501:  # the middle of each second
                pictures.append(frame.to_image())
    with torch.inference_mode():
        pixels = prepare(pictures, return_tensors="pt").pixel_values
        rows = torch.cat([model(batch).pooler_output for batch in pixels.split(8)])
    seconds = time.perf_counter() - start
    np.save(folder / "peer.npy", rows.numpy())
    return seconds


def extract(kind: str, clip: str, precision: str = "auto") -> Result:
    import numpy as np

    video = real_data("clips") / clip
    peer, name = (_transformers, "transformers") if kind == "image" else (_mmaction, "mmaction2")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = measure(_ours, kind, video, precision, folder)
        baseline = measure(peer, kind, video, folder)
        cosines = reference.centred_cosines(
            np.load(folder / "ours.npy"), np.load(folder / "peer.npy")
        )
    # FFmpeg's and Pillow's bicubic scalers differ a little; mmaction2's pictures are ours exactly.
    if cosines.min() < (0.95 if kind == "image" else 0.99):
        raise AssertionError(f"rows differ from those of {name}: cosine {cosines.min():.3f}")
    return Result(ours, baseline, f"{name}, float32")


def _import_ours(root: Path, split: str, out: Path) -> float:
    from eventcap.core.config import validate
    from eventcap.data.annotations import read_annotations
    from eventcap.features.build import build_store
    from eventcap.features.config import ExtractConfig

    common = {"kind": "imported", "family": "i3d", "width": 1024, "normalize": True}
    streams = {n: common | {"files": f"features/{n}/{{id}}.npy"} for n in ("rgb", "flow")}
    config = validate(ExtractConfig, {"streams": streams}, "benchmark")
    videos = read_annotations(root / split)
    start = time.perf_counter()
    build_store(root, videos, [video.id for video in videos], config, out / "store", out / "cache")
    return time.perf_counter() - start


def _import_plainly(root: Path, split: str, out: Path) -> float:
    import json

    import h5py
    import numpy as np
    from sklearn.preprocessing import StandardScaler

    ids = list(json.loads((root / split).read_bytes()))
    start = time.perf_counter()
    for stream in ("rgb", "flow"):
        scaler = StandardScaler()
        with h5py.File(out / f"{stream}.hdf5", "w") as file:
            for video_id in ids:
                file[video_id] = rows = np.load(root / "features" / stream / f"{video_id}.npy")
                scaler.partial_fit(rows)
    return time.perf_counter() - start


def import_features(split: str) -> Result:
    root = real_data("uca")
    with tempfile.TemporaryDirectory() as out:
        ours = measure(_import_ours, root, split, Path(out))
        baseline = measure(_import_plainly, root, split, Path(out))
    return Result(ours, baseline, "np.load into h5py, with scikit-learn's StandardScaler")


BENCHMARKS = {
    "extract-i3d": partial(extract, "i3d", "women_long_jump.mp4"),
    "extract-i3d-small": partial(extract, "i3d", "test.avi"),
    "extract-i3d-float32": partial(extract, "i3d", "women_long_jump.mp4", "float32"),
    "extract-c3d": partial(extract, "c3d", "demo.mp4"),
    "extract-c3d-small": partial(extract, "c3d", "test.avi"),
    "extract-image": partial(extract, "image", "women_long_jump.mp4"),
    "extract-image-small": partial(extract, "image", "test_video_structuralize.mp4"),
    "import-features": partial(import_features, "train.json"),
    "import-features-small": partial(import_features, "val.json"),
}
