"""Faster parts for a frozen SigLIP tower on a CPU. SmolVLM's is one too."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from eventcap.core.device import has_fast_bfloat16

_BY_HEADS = "eventcap_by_heads"
_SCORES_IN_CACHE = 2**19


def speed_up(tower: Any) -> None:
    tower.set_attn_implementation(_BY_HEADS)
    if tower.config.hidden_act == "gelu_pytorch_tanh":
        for layer in tower.encoder.layers:
            layer.mlp = _FusedMlp(layer.mlp)


def _attend_by_heads(
    _: Any, queries: Tensor, keys: Tensor, values: Tensor, mask: None, scaling: float, **__: Any
) -> tuple[Tensor, None]:
    """On a processor, bfloat16 products of a few heads at a time outrun the fused attention."""
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        heads = max(1, _SCORES_IN_CACHE // queries.shape[2] ** 2)
        parts = (x.flatten(0, 1).split(heads) for x in (queries * scaling, keys, values))
        mixed = torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*parts, strict=True)])
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, scale=scaling)
    return mixed.view(queries.shape).transpose(1, 2), None


transformers.AttentionInterface.register(_BY_HEADS, _attend_by_heads)


class _FusedMlp(nn.Module):
    """oneDNN applies the GELU as it writes each product, at no cost."""

    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.fc1, self.fc2 = mlp.fc1, mlp.fc2

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and x.dtype == torch.bfloat16 and has_fast_bfloat16(x.device)):
            return self.fc2(functional.gelu(self.fc1(x), approximate="tanh"))
        fused = torch.ops.mkldnn._linear_pointwise
        return self.fc2(fused(x, self.fc1.weight, self.fc1.bias, "gelu", [], "tanh"))
