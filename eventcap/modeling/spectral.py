"""A long convolution over short videos, as one product at each frequency.

The kernels are about as long as the videos, so the Fourier transforms are plain matrix products,
which run in whatever precision the rest does.

Shapes: B videos, T rows, C and O channels in and out, K taps, F frequencies. A 2 is the cosine
part and the sine part.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eventcap.modeling.linear import linear

# Its thin products run at about half the speed of a direct convolution's.
SLOWDOWN = 2
# The kernels' spectra are made for this many pairs of channels at a time, to stay in the cache.
PAIRS_A_BLOCK = 2**15


def convolve(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """B,T,C -> B,T,O: `conv1d` with an odd kernel (O,C,K) and zeros around, by the cheaper way."""
    (videos, length, _), (outputs, inputs, taps) = x.shape, weight.shape
    # Taps further out than the videos are long would only ever meet padding.
    reach = min(taps // 2, length - 1)
    direct = videos * length * (2 * reach + 1)
    signals = videos * length * (1 / outputs + 2 / inputs)
    if x.is_cpu and SLOWDOWN * (length + reach) * (taps + 2 * videos + signals) < direct:
        y = spectral_convolution(x, weight)
        return y + bias.to(y.dtype)
    if reach < taps // 2:
        weight = weight[..., taps // 2 - reach : taps // 2 + reach + 1]
    return functional.conv1d(x.mT, weight, bias, padding=reach).mT


def spectral_convolution(x: Tensor, weight: Tensor) -> Tensor:
    videos, length, _ = x.shape
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    bases = Bases(*(basis.to(dtype) for basis in Bases.of(length, weight.shape[2])))
    signal = bases.signal @ x.transpose(0, 1).flatten(1).to(dtype)
    products = _Products.apply(signal.view(-1, 2 * videos, x.shape[2]), weight, bases.kernel)
    # F,2B,2O -> F,2,2,B,O
    products = products.unflatten(1, (2, videos)).transpose(2, 3).flatten(0, 2).flatten(1)
    return (bases.inverse @ products).view(length, videos, -1).transpose(0, 1)


class Bases(NamedTuple):
    signal: Tensor  # F*2,T
    kernel: Tensor  # F*2,K
    inverse: Tensor  # T,F*2*2; from each part of the signal times each part of the kernel

    @classmethod
    def of(cls, length: int, taps: int) -> "Bases":
        # The shortest period in which no tap wraps around to a row. An odd one has no lone
        # highest frequency.
        period = (length + min(taps // 2, length - 1)) | 1
        rates = torch.arange(period // 2 + 1, dtype=torch.float64) * (2 * math.pi / period)

        def waves(places: Tensor) -> Tensor:
            angles = rates[:, None] * places
            return torch.stack([angles.cos(), angles.sin()], dim=1)

        offsets = torch.arange(taps) - taps // 2
        signal, kernel = waves(torch.arange(length)), waves(offsets) * (offsets.abs() < length)
        # Row s meets the tap at offset d in row t if s = t + d, and the mean over all frequencies
        # of cos(s - d - t) says whether it is. Those above zero stand for their negatives too.
        cos, sin = (signal * (1 + (rates > 0))[:, None, None].double() / period).unbind(1)
        inverse = torch.stack([cos, -sin, sin, cos], dim=1)
        return cls(signal.flatten(0, 1), kernel.flatten(0, 1), inverse.flatten(0, 1).T)


class _Products(torch.autograd.Function):
    """F,2B,C -> F,2B,2,O. The kernels' spectra are larger than the weights, so none is kept."""

    @staticmethod
    def forward(ctx: Any, signal: Tensor, weight: Tensor, basis: Tensor) -> Tensor:
        ctx.save_for_backward(signal, weight, basis)
        columns, products = signal.mT.contiguous(), []
        for block in weight.split(_block_size(weight)):
            product = _spectra(block, basis).bmm(columns)
            products.append(product.mT.unflatten(2, (2, -1)))
        return torch.cat(products, dim=3)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, Tensor, None]:
        signal, weight, basis = ctx.saved_tensors
        to_signal = torch.zeros_like(signal) if ctx.needs_input_grad[0] else None
        # numpy asks for huge pages, which are six times cheaper to touch for the first time.
        to_weight = torch.from_numpy(np.empty(weight.shape, weight.detach().numpy().dtype))
        size = _block_size(weight)
        blocks = zip(weight.split(size), to_weight.split(size), slope.split(size, 3), strict=True)
        for block, to_block, own in blocks:
            own = own.flatten(2)
            to_spectra = own.mT.contiguous().bmm(signal).view(len(basis), -1)
            to_block.view(-1, basis.shape[1]).copy_(to_spectra.T @ basis)
            if to_signal is not None:
                to_signal.baddbmm_(own, _spectra(block, basis))
        return to_signal, to_weight, None


def _block_size(weight: Tensor) -> int:
    return max(1, PAIRS_A_BLOCK // weight.shape[1])


def _spectra(block: Tensor, basis: Tensor) -> Tensor:
    """O,C,K -> F,2O,C"""
    spectra = linear(basis, block.flatten(0, 1).to(basis.dtype))
    return spectra.view(len(basis) // 2, -1, block.shape[1])
