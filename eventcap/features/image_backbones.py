"""Per-frame backbones from transformers: ResNet, SigLIP, CLIP and X-CLIP.

X-CLIP is a video model. A frame's row is its embedding of a clip in which that frame stands still.
"""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, write_json
from eventcap.features.backbone import Backbone, pool
from eventcap.features.config import SEED, ImageStream, SmallResNet
from eventcap.features.pretrained import load_pretrained, quiet_transformers
from eventcap.features.vision_tower import speed_up
from eventcap.features.weights import WEIGHTS_FILE, seeded
from eventcap.features.windows import Framing, Sampling

_PREPROCESSOR = "preprocessor_config.json"
MODEL_FILES = ["config.json", _PREPROCESSOR, WEIGHTS_FILE]


class _ResNet(nn.Module):
    def __init__(self, folder: Path, pooling: str) -> None:
        super().__init__()
        self.model, self.pooling = load_pretrained(transformers.ResNetModel, folder), pooling

    def forward(self, clips: Tensor) -> Tensor:
        return pool(self.model(clips[:, :, 0]).last_hidden_state, self.pooling)


class _Siglip(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_pretrained(transformers.SiglipVisionModel, folder)
        self.model.use_head = False
        speed_up(self.model)

    def forward(self, clips: Tensor) -> Tensor:
        patches = self.model(clips[:, :, 0]).last_hidden_state
        # Given several pictures, a CPU's attention would copy the head's weights for each patch.
        pictures = patches.split(1 if patches.is_cpu else len(patches))
        return torch.cat([self.model.head(own) for own in pictures])


class _Clip(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        model = load_pretrained(transformers.CLIPModel, folder)
        self.vision, self.projection = model.vision_model, model.visual_projection

    def forward(self, clips: Tensor) -> Tensor:
        return self.projection(self.vision(clips[:, :, 0]).pooler_output)


class _XClip(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        model = load_pretrained(transformers.XCLIPModel, folder)
        self.vision, self.projection = model.vision_model, model.visual_projection
        self.integration, self.frames = model.mit, model.config.vision_config.num_frames
        # Equal frames send each other equal messages, so one of them can stand for all.
        for layer in self.vision.encoder.layers:
            layer.num_frames = 1

    def forward(self, clips: Tensor) -> Tensor:
        frame = self.projection(self.vision(clips[:, :, 0]).pooler_output)
        return self.integration(frame[:, None].expand(-1, self.frames, -1))[1]


def save_weights(stream: ImageStream, folder: Path) -> None:
    if stream.network and stream.weights.startswith(SEED):
        with seeded(stream.weights):
            _save_small_resnet(stream.network, folder)
        return
    for name in MODEL_FILES:
        path = Path(stream.weights).expanduser() / name
        if not path.is_file():
            raise EventcapError(f"{path}: no such file (hub models are hf://OWNER/NAME)")
        shutil.copyfile(path, folder / name)


def load(stream: ImageStream, folder: Path) -> Backbone:
    kind = read_json(folder / "config.json").get("model_type")
    towers = {"siglip": _Siglip, "siglip_vision_model": _Siglip, "clip": _Clip, "xclip": _XClip}
    if kind == "resnet":
        network: nn.Module = _ResNet(folder, stream.network.pooling if stream.network else "mean")
    elif kind in towers:
        network = towers[kind](folder)
    else:
        raise EventcapError(f"{folder}: a {kind} model; use a ResNet, SigLIP, CLIP or X-CLIP")
    settings = read_json(folder / _PREPROCESSOR)
    if lacking := {"image_mean", "image_std"} - set(settings):
        raise EventcapError(f"{folder / _PREPROCESSOR}: lacks {min(lacking)}")
    mean, std = ([255 * value for value in settings[key]] for key in ("image_mean", "image_std"))
    sampling = Sampling(stream.fps, phase=0.5)  # the middle of the time that a row stands for
    return Backbone(network, _framing(settings), sampling, mean, std, stream.precision)


def _framing(settings: dict[str, Any]) -> Framing:
    interpolation = "BILINEAR" if settings.get("resample") == 2 else "BICUBIC"
    size = settings["size"]
    if isinstance(size, dict) and "height" in size:
        return Framing(None, size["height"], interpolation=interpolation)
    side = size["shortest_edge"] if isinstance(size, dict) else size
    return Framing(int(side / settings.get("crop_pct", 1)), side, interpolation=interpolation)


def _save_small_resnet(network: SmallResNet, folder: Path) -> None:
    config = transformers.ResNetConfig(
        embedding_size=network.base_channels,
        hidden_sizes=[network.base_channels * 2**stage for stage in range(network.stages)],
        depths=[network.stage_blocks] * network.stages,
        layer_type="basic",
    )
    with quiet_transformers():
        transformers.ResNetModel(config).save_pretrained(folder)
    settings = {"size": network.size, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    write_json(folder / _PREPROCESSOR, settings)
