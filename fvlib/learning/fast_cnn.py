"""What `networks.cnn_module` computes, about twice as fast.

The second convolution is most of the work. On maps of 6 × 6 it equals a circular one of period 8, which
is a product of spectra and takes under a third of the multiplications. With the patches along the last
axis, every layer is then a matrix product, and torch differentiates it and runs it on any device.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fvlib.arrays import FloatArray, IntArray
from fvlib.learning.networks import FEATURES, KERNEL
from fvlib.learning.sequences import PATCH

PERIOD, SIDE = 8, 6  # SIDE is that of the maps after the first pooling


def as_products(cnn: nn.Sequential) -> Callable[[Tensor], Tensor]:
    """What `cnn` computes with its present weights, from (patches, 11, 11) to (patches, 100)."""
    first, second, dense = (layer.state_dict(keep_vars=True) for layer in (cnn[0], cnn[3], cnn[7]))
    taps, forward, to_blocks, inverse = _constants(first["bias"].device)
    outputs, inputs = second["weight"].shape[:2]
    spectra = (to_blocks @ second["weight"].reshape(-1, KERNEL**2).T).view(-1, 2, 2, outputs, inputs)
    blocks = spectra.transpose(2, 3).reshape(-1, 2 * outputs, 2 * inputs)
    dense_weight = dense["weight"].view(FEATURES, outputs, -1).transpose(1, 2).reshape(FEATURES, -1)

    def features(patches: Tensor) -> Tensor:
        count = len(patches)
        pixels = torch.cat([patches.flatten(1).T.contiguous(), patches.new_zeros(1, count)])
        maps = first["weight"].flatten(1) @ pixels.index_select(0, taps).view(KERNEL**2, -1)
        maps = _pooled(maps.view(inputs, 4, -1, count).permute(1, 2, 0, 3), first["bias"])
        spectrum = (forward @ maps.reshape(SIDE**2, -1)).view(len(blocks), -1, count)
        maps = inverse @ (blocks @ spectrum).view(PERIOD**2, -1)
        maps = _pooled(maps.view(4, -1, outputs, count), second["bias"])
        return torch.addmm(dense["bias"], maps.view(-1, count).T, dense_weight.T).relu_()

    return features


def _pooled(maps: Tensor, bias: Tensor) -> Tensor:
    """From (4, cells, channels, patches). The bias and ReLU commute with the maximum, so they come last."""
    return (_Greatest.apply(maps) + bias[:, None]).relu_()


class _Greatest(torch.autograd.Function):
    """The greatest of four, whose gradient goes to the first that is. It is faster than `amax`."""

    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        greatest = torch.maximum(torch.maximum(maps[0], maps[1]), torch.maximum(maps[2], maps[3]))
        context.save_for_backward(maps, greatest)
        return greatest

    @staticmethod
    def backward(context: Any, left: Tensor) -> Tensor:
        maps, greatest = context.saved_tensors
        shares = torch.eq(maps, greatest, out=torch.empty_like(maps))
        for share in shares:
            left = left - share.mul_(left)
        return shares


@cache
def _constants(device: torch.device) -> tuple[Tensor, ...]:
    with torch.inference_mode(False):  # training uses them too
        transforms = (torch.tensor(matrix, dtype=torch.float32, device=device) for matrix in _transforms())
        return torch.tensor(_taps(), device=device), *transforms


def _pooling_order(side: int) -> IntArray:
    """(y, x) of the first member of each 2 × 2 cell, then of the second, and so on. An odd edge repeats."""
    dy, dx, y, x = np.indices((2, 2, (side + 1) // 2, (side + 1) // 2)).reshape(4, -1)
    return np.stack([2 * y + dy, 2 * x + dx], axis=1).clip(max=side - 1)


def _grid(side: int) -> IntArray:
    return np.indices((side, side)).reshape(2, -1).T


def _taps() -> IntArray:
    """The patch's pixel under each weight of the first kernel at each place. The padding is pixel 121."""
    places = _grid(KERNEL)[:, None] - KERNEL // 2 + _pooling_order(PATCH)
    return np.where(((places >= 0) & (places < PATCH)).all(axis=2), places @ [PATCH, 1], PATCH**2).ravel()


def _transforms() -> tuple[FloatArray, FloatArray, FloatArray]:
    """From a map to its Hartley spectrum, from a kernel to 2 × 2 blocks that act on that, and back to a map.

    The Hartley transform is real. A correlation mixes each frequency only with its opposite, so the
    frequencies are listed in pairs. Four are their own opposites, and share two blocks without mixing.
    """
    frequencies = _grid(PERIOD)
    own, opposite = np.arange(PERIOD**2), -frequencies % PERIOD @ [PERIOD, 1]
    order = np.r_[own[own == opposite], np.stack([own, opposite], axis=1)[own < opposite].ravel()]

    def waves(places: IntArray) -> tuple[FloatArray, FloatArray]:
        angles = 2 * np.pi / PERIOD * frequencies[order] @ places.T
        return np.cos(angles), np.sin(angles)

    cos, sin = (part.reshape(-1, 2, KERNEL**2) for part in waves(_grid(KERNEL) - KERNEL // 2))
    to_blocks = np.stack([cos[:, 0], -sin[:, 0], -sin[:, 1], cos[:, 1]], axis=1).reshape(-1, KERNEL**2)
    return np.add(*waves(_grid(SIDE))), to_blocks, np.add(*waves(_pooling_order(SIDE))).T / PERIOD**2
