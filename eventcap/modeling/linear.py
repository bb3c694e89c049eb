"""A linear layer whose float32 inference on a CPU goes through oneDNN.

torch gives float32 products to MKL, which runs them at half the speed on AMD's processors.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Below this many multiplications, oneDNN's set-up costs more than it saves.
LARGE = 2**22


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if (
        x.is_cpu
        and not torch.is_grad_enabled()
        and not torch.is_autocast_enabled("cpu")
        and x.dtype == torch.float32
        and x.numel() * len(weight) >= LARGE
        and torch.backends.mkldnn.is_available()
    ):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return functional.linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
