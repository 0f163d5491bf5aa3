"""The two convolutions of `networks.cnn_module`, with their pooling, as kernels for the processor.

A map is kept place by place with its channels last, so a row of a 5 × 5 window is one run of values. A
convolution lists its places by their rank in a pooling cell, so that pooling compares four long runs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.learning.hartley import PERIOD, grid, to_blocks, transform
from fvlib.learning.networks import FEATURES, KERNEL
from fvlib.learning.products import (
    LANES,
    ROWS,
    VECTOR,
    Layer,
    add_products,
    layer,
    mix,
    mixture,
)
from fvlib.learning.sequences import PATCH

SIDE, CHANNELS, OUTPUTS = 6, 24, 48  # of the second convolution
BORDER = KERNEL // 2
STRIP = KERNEL * (PATCH + 2 * BORDER)  # the five columns round one of a patch, with zeros above and below
# A patch's strips, with room for the last window to be read in whole vectors.
STRIPS = (PATCH * STRIP // VECTOR + ROWS) * VECTOR


class Pooled(NamedTuple):
    """What a convolution took, its maps after pooling, and which member of each cell won."""

    inputs: FloatArray
    maps: FloatArray
    winners: IntArray


def pooling_order(side: int) -> IntArray:
    """(y, x) of the first member of each 2 × 2 cell, then of the second, and so on. An odd edge repeats."""
    dy, dx, y, x = np.indices((2, 2, (side + 1) // 2, (side + 1) // 2)).reshape(4, -1)
    return np.stack([2 * y + dy, 2 * x + dx], axis=1).clip(max=side - 1)


# Where each of the first convolution's windows begins in the strips.
WINDOWS = pooling_order(PATCH) @ np.array([KERNEL, STRIP])
PAIRS = np.arange(0, PERIOD**2, 2) * CHANNELS  # where each pair of frequencies begins in a spectrum
TO_BLOCKS = to_blocks(KERNEL).astype(np.float32)
TRANSFORMS = (
    *(mixture(matrix, CHANNELS) for matrix in transform(grid(SIDE))),
    *(mixture(matrix.T / PERIOD, OUTPUTS) for matrix in transform(pooling_order(SIDE))[::-1]),
)


class Convolutions:
    """Both, in float32 or int16. `weights` are each one's weight and bias, in turn."""

    def __init__(self, weights: Sequence[Tensor], dtype: torch.dtype) -> None:
        first, first_bias, second, second_bias = (each.detach() for each in weights)
        spectra = torch.from_numpy(TO_BLOCKS) @ second.permute(2, 3, 1, 0).reshape(KERNEL**2, -1)
        blocks = spectra.view(-1, 2, 2, CHANNELS, OUTPUTS).permute(0, 2, 3, 1, 4)
        blocks = blocks.reshape(len(PAIRS), 2 * CHANNELS, 2 * OUTPUTS)
        self.first = layer(first.flatten(1).T, dtype, WINDOWS), first_bias.repeat(SIDE**2).numpy()
        self.second = layer(blocks, dtype, PAIRS), second_bias.repeat(SIDE**2 // 4).numpy()

    def __call__(self, patches: FloatArray) -> tuple[Pooled, Pooled]:
        """Each one's results, filled up to whole sets of ROWS."""
        strips = _strips(patches, len(patches) + -len(patches) % ROWS)
        first = Pooled(strips, *_first(strips, *self.first))
        return first, Pooled(first.maps, *_second(first.maps, *self.second, TRANSFORMS))


def channels_last(dense: Tensor) -> Tensor:
    """The last layer's weights as (inputs, features), for maps with their channels last."""
    return dense.view(FEATURES, OUTPUTS, -1).permute(2, 1, 0).reshape(-1, FEATURES)


@kernel()
def _strips(patches: FloatArray, count: int) -> FloatArray:
    """In a column's strip, a whole 5 × 5 window is one run."""
    strips = np.zeros((count, STRIPS), np.float32)
    for n in range(len(patches)):
        for x in range(PATCH):
            for dx in range(max(0, BORDER - x), min(KERNEL, PATCH + BORDER - x)):
                place, column = x * STRIP + BORDER * KERNEL + dx, np.uint64(x + dx - BORDER)
                for y in range(PATCH):
                    strips[n, np.uint64(place + y * KERNEL)] = patches[n, y, column]
    return strips


@kernel(fastmath=True)
def _pool(sums: FloatArray, bias: FloatArray, maps: FloatArray, winners: IntArray) -> None:
    """The bias and ReLU commute with the maximum, so they come last. The first of equals wins."""
    size = np.uint64(len(bias))
    for row in range(ROWS):
        for i in range(size):
            a, b = sums[row, i], sums[row, size + i]
            c, d = sums[row, size + size + i], sums[row, size + size + size + i]
            upper, lower = max(a, b), max(c, d)
            maps[row, i] = max(max(upper, lower) + bias[i], np.float32(0))
            winners[row, i] = np.int32(2 + (d > c) if lower > upper else b > a)


@kernel()
def _first(strips: FloatArray, weights: Layer, bias: FloatArray) -> tuple[FloatArray, IntArray]:
    maps = np.empty((len(strips), len(bias)), np.float32)
    winners = np.empty(maps.shape, np.int32)
    sums = np.empty((ROWS, 4 * len(bias) + LANES), np.float32)
    for start in range(0, len(strips), ROWS):
        sums.fill(0)
        add_products(sums, strips[start : start + ROWS], weights)
        _pool(sums, bias, maps[start:], winners[start:])
    return maps, winners


@kernel()
def _second(
    inputs: FloatArray, blocks: Layer, bias: FloatArray, transforms: tuple
) -> tuple[FloatArray, IntArray]:
    maps = np.empty((len(inputs), len(bias)), np.float32)
    winners = np.empty(maps.shape, np.int32)
    spectra = np.zeros((ROWS, PERIOD**2 * CHANNELS + LANES), np.float32)
    sums = np.empty((ROWS, PERIOD**2 * OUTPUTS + LANES), np.float32)
    half_way = np.empty((ROWS, PERIOD * SIDE * OUTPUTS + LANES), np.float32)
    for start in range(0, len(inputs), ROWS):
        mix(half_way, inputs[start:], transforms[0])
        mix(spectra, half_way, transforms[1])
        sums.fill(0)
        add_products(sums, spectra, blocks)
        mix(half_way, sums, transforms[2])
        mix(sums, half_way, transforms[3])
        _pool(sums, bias, maps[start:], winners[start:])
    return maps, winners
