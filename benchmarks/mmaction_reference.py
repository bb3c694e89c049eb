"""Features by mmaction2 alone: its published config, its test pipeline and its backbone."""

from pathlib import Path
from typing import Any

CONFIGS = {
    "i3d": "i3d/i3d_imagenet-pretrained-r50_8xb8-32x2x1-100e_kinetics400-rgb.py",
    "c3d": "c3d/c3d_sports1m-pretrained_8xb30-16x1x1-45e_ucf101-rgb.py",
}


def recognizer(config_file: str, **backbone: Any) -> tuple[Any, Any]:
    """A published config, and its model before any weights are loaded."""
    import mmaction
    from mmaction.registry import MODELS
    from mmengine import Config
    from mmengine.registry import init_default_scope

    folder = Path(mmaction.__file__).parent / ".mim" / "configs" / "recognition"
    config = Config.fromfile(folder / config_file)
    config.model.backbone.update({"pretrained": None} | backbone)
    init_default_scope("mmaction")
    model = MODELS.build(config.model)
    model.eval()
    return config, model


def features(pipeline: list[Any], model: Any, video: Path, stride: int) -> Any:
    """A row for each whole window, `stride` frames apart; ten at a time, as the configs test."""
    import numpy as np
    import torch
    from mmengine.dataset import Compose

    opening, sampling, *steps = pipeline
    opened = Compose([opening])({"filename": str(video), "start_index": 0, "modality": "RGB"})
    offsets = np.arange(sampling.clip_len) * sampling.frame_interval
    starts = np.arange(0, opened["total_frames"] - offsets[-1], stride)
    prepare, rows = Compose(steps), []
    for first in range(0, len(starts), 10):
        frames = starts[first : first + 10, None] + offsets
        windows = {"frame_inds": frames.ravel(), "clip_len": len(offsets), "num_clips": len(frames)}
        clips = prepare(opened | windows)["inputs"]
        with torch.inference_mode():
            inputs = model.data_preprocessor({"inputs": [clips], "data_samples": None})["inputs"]
            output = model.backbone(inputs.flatten(0, 1))
            pooled = output.reshape(*output.shape[:2], -1).mean(2)
            rows.append(pooled.unflatten(0, (-1, len(frames))).mean(0).numpy())  # over the crops
    return np.concatenate(rows)


def centred_cosines(rows: Any, reference: Any) -> Any:
    """With the mean row removed: raw features share so much that any two of them look alike."""
    import numpy as np

    first, second = rows - reference.mean(0), reference - reference.mean(0)
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
