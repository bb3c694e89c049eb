"""mmaction2's I3D (a 3D ResNet, not the Inception of Carreira and Zisserman) and its C3D."""

import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from eventcap.core.errors import EventcapError, needs_mmlab, some
from eventcap.features.backbone import Backbone, pool
from eventcap.features.config import SEED, C3dStream, ClipStream, FlowStream, I3dNetwork
from eventcap.features.decoding import Picture, Scaler
from eventcap.features.weights import WEIGHTS_FILE, fetch, read_tensors, seeded
from eventcap.features.windows import Framing, Sampling
from eventcap.features.winograd import WinogradConv

_IMAGENET = ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
_SPORTS_1M = ([104.0, 117.0, 128.0], [1.0, 1.0, 1.0])
_CLASSIFIERS = ("cls_head.", "fc.", "fc8.", "classifier.")
# Nine tenths of C3D's arithmetic. Before them channels, and after them frames, are too few to gain.
_C3D_MIDDLE = ("conv2a", "conv3a", "conv3b", "conv4a", "conv4b")

# transformers' names for the parts of a 2D ResNet, then torchvision's and timm's, as mmaction2's.
_RENAMES: list[tuple[str, Any]] = [
    (r"^(resnet\.)?embedder\.embedder", "conv1"),
    (r"^(?:resnet\.)?encoder\.stages\.(\d)\.layers", lambda m: f"layer{int(m[1]) + 1}"),
    (r"\.layer\.(\d)", lambda m: f".conv{int(m[1]) + 1}"),
    (r"\.shortcut", ".downsample"),
    (r"\.convolution", ".conv"),
    (r"\.normalization", ".bn"),
    (r"(conv\d)\.weight", r"\1.conv.weight"),
    (r"bn(\d)\.", r"conv\1.bn."),
    (r"downsample\.0", "downsample.conv"),
    (r"downsample\.1", "downsample.bn"),
]


class _MmactionFraming(Framing):
    """mmaction2 resizes the stored pixels with OpenCV, which does not smooth them first.

    The decoder's own scaler gives other pictures, and C3D's rows move with them.
    """

    def resize(self, frame: av.VideoFrame, scaler: Scaler) -> Picture:
        import cv2  # after mmaction2, whose failed import says what OpenCV lacks

        stored = scaler.stored_size(frame)
        picture = scaler.scale(frame, *stored, "BICUBIC")
        size = tuple(round(side) for side in self.size_for(stored))
        return picture if size == stored else np.asarray(cv2.resize(picture, size), np.uint8)


class _OneDnnConv3d(nn.Conv3d):
    """For one float32 clip with small kernels, torch picks a routine of half oneDNN's speed."""

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available()):
            return super().forward(x)
        shape: Any = self.padding, self.stride, self.dilation, self.groups
        return torch.mkldnn_convolution(x, self.weight, self.bias, *shape)


class _Pooled(nn.Module):
    def __init__(self, network: nn.Module, pooling: str) -> None:
        super().__init__()
        self.network, self.pooling = network, pooling

    def forward(self, clips: Tensor) -> Tensor:
        return pool(self.network(clips), self.pooling)


def save_weights(stream: ClipStream, folder: Path) -> None:
    if stream.weights.startswith(SEED):
        with seeded(stream.weights):
            network = _build(stream)
    else:
        network = _loaded(stream, fetch(stream.weights))
    state = {key: value.contiguous() for key, value in network.state_dict().items()}
    save_file(state, folder / WEIGHTS_FILE)


def load(stream: ClipStream, checkpoint: Path) -> Backbone:
    network = _loaded(stream, checkpoint)
    framing = _MmactionFraming(stream.short_side, stream.crop, stream.crops)
    lookahead = int(isinstance(stream, FlowStream))
    sampling = Sampling(stream.fps, stream.window, stream.stride, lookahead=lookahead)
    if isinstance(stream, C3dStream):
        if not torch.cuda.is_available():  # cuDNN picks its own algorithms
            for layer in map(network.get_submodule, _C3D_MIDDLE):
                layer.conv = WinogradConv(layer.get_submodule("conv"))
        return Backbone(network, framing, sampling, *_SPORTS_1M, stream.precision)
    for layer in network.modules():
        if isinstance(layer, nn.Conv3d):
            layer.__class__ = _OneDnnConv3d
    network = _Pooled(network, stream.network.pooling)
    if isinstance(stream, FlowStream):
        from eventcap.features.flow import window_flow

        flow = partial(window_flow, bound=stream.bound)
        return Backbone(network, framing, sampling, [0.0, 0.0], [1.0, 1.0], stream.precision, flow)
    return Backbone(network, framing, sampling, *_IMAGENET, stream.precision)


def _build(stream: ClipStream, device: str = "cpu") -> nn.Module:
    with needs_mmlab(), warnings.catch_warnings(action="ignore"):  # of unused compiled operators
        from mmaction.models.backbones import C3D, ResNet3d
    with torch.device(device):
        if isinstance(stream, C3dStream):
            return C3D()
        blocks = ResNet3d.arch_settings[stream.network.depth][1]
        channels = 2 if isinstance(stream, FlowStream) else 3
        return ResNet3d(in_channels=channels, **_i3d_arguments(stream.network, blocks))


def _i3d_arguments(network: I3dNetwork, usual_blocks: tuple[int, ...]) -> dict[str, Any]:
    blocks = [network.stage_blocks or count for count in usual_blocks[: network.stages]]
    heavy, non_local = network.variant == "heavy", network.variant.startswith("nl-")
    # The published networks look across time in all of stage 1, then in every other block.
    inflate = [
        [int(heavy or stage == 0 or block % 2 == (stage == 3)) for block in range(count)]
        for stage, count in enumerate(blocks)
    ]
    attend = [
        [int(non_local and stage in (1, 2) and block % 2 == 1) for block in range(count)]
        for stage, count in enumerate(blocks)
    ]
    mode = network.variant.removeprefix("nl-").replace("-", "_")
    return {
        "depth": network.depth,
        "base_channels": network.base_channels,
        "num_stages": network.stages,
        "stage_blocks": blocks,
        "out_indices": [network.stages - 1],
        "spatial_strides": [1, 2, 2, 2][: network.stages],
        "temporal_strides": [1] * network.stages,
        "dilations": [1] * network.stages,
        "conv1_kernel": tuple(network.stem_kernel),
        "conv1_stride_t": 1 if heavy else 2,
        "pool1_stride_t": 1 if heavy else 2,
        "inflate": inflate,
        "non_local": attend,
        "non_local_cfg": {
            "sub_sample": True,
            "use_scale": False,
            "norm_cfg": {"type": "BN3d"},
            "mode": mode,
        },
    }


def _loaded(stream: ClipStream, checkpoint: Path) -> nn.Module:
    """Strict: each of the network's tensors is in the file, and the file has none to spare."""
    network = _build(stream, "meta")
    wanted = {key: t for key, t in network.state_dict().items() if t.is_floating_point()}
    state = {
        key.removeprefix("backbone."): tensor.float()
        for key, tensor in read_tensors(checkpoint).items()
        if tensor.is_floating_point() and not key.startswith(_CLASSIFIERS)
    }
    if any(tensor.ndim == 4 for tensor in state.values()):
        state = _inflated(state, wanted)
    faults = {
        "it lacks": sorted(wanted.keys() - state.keys()),
        "it also has": sorted(state.keys() - wanted.keys()),
        "shapes differ for": [
            k for k in wanted if k in state and state[k].shape != wanted[k].shape
        ],
    }
    for fault, keys in faults.items():
        if keys:
            raise EventcapError(
                f"{checkpoint}: does not fit this {stream.kind} network: {fault} {some(keys)}"
            )
    counters = {key: torch.tensor(0) for key in network.state_dict().keys() - wanted.keys()}
    network.load_state_dict(state | counters, assign=True)
    return network


def _inflated(state: dict[str, Tensor], wanted: dict[str, Tensor]) -> dict[str, Tensor]:
    """A 2D ResNet's kernels spread over time, so that a still clip gives the picture's response."""
    inflated = {}
    for key, tensor in state.items():
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        if tensor.ndim == 4 and key in wanted:
            channels, frames = wanted[key].shape[1:3]
            if key == "conv1.conv.weight" and channels == 2:  # both directions of flow start alike
                tensor = tensor.sum(1, keepdim=True).repeat(1, 2, 1, 1) / 2
            tensor = tensor.unsqueeze(2).repeat(1, 1, frames, 1, 1) / frames
        inflated[key] = tensor
    return inflated
