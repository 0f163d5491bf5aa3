"""The gradients of `fast_cnn`'s convolutions, for torch to train them by.

Only the winner of a pooling cell has a gradient, and only if it is positive, so those few alone are visited.
They are listed first, because the processor would often guess a branch wrong.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.learning.fast_cnn import (
    BORDER,
    CHANNELS,
    OUTPUTS,
    SIDE,
    WINDOWS,
    Convolutions,
    Pooled,
    channels_last,
    pooling_order,
)
from fvlib.learning.networks import KERNEL
from fvlib.learning.products import ROWS, VECTOR, add_multiple, sum_terms

TOGETHER = 3  # patches whose maps fit in the processor's nearest cache
WINDOW = KERNEL**2 * CHANNELS


def _window_row(y: int, x: int, row: int) -> list[int]:
    """A row of the second window, as far as it lies on the map: first input, first weight, length."""
    y, left, right = y + row - BORDER, max(x - BORDER, 0), min(x + BORDER + 1, SIDE)
    run = y * SIDE + left, row * KERNEL + left - x + BORDER, right - left
    return [CHANNELS * each * (0 <= y < SIDE) for each in run]


SECOND_RUNS = np.array([[_window_row(y, x, row) for row in range(KERNEL)] for y, x in pooling_order(SIDE)])


def features_of(cnn: nn.Sequential, patches: Tensor) -> Tensor:
    """What `cnn` makes of (patches, 11, 11), in float32 and with gradients."""
    *convolutions, dense, bias = cnn.parameters()
    return torch.addmm(bias, _Convolved.apply(patches, *convolutions), channels_last(dense)).relu_()


class _Convolved(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, patches: Tensor, *weights: Tensor) -> Tensor:
        context.save_for_backward(*weights)
        context.first, context.second = Convolutions(weights, torch.float32)(patches.numpy())
        return torch.from_numpy(context.second.maps[: len(patches)])

    @staticmethod
    def backward(context: Any, left: Tensor) -> tuple[Tensor | None, ...]:
        second = context.saved_tensors[2].detach().permute(0, 2, 3, 1).flatten(1).numpy()
        of_second, of_second_bias, between = _back_through_second(
            left.contiguous().numpy(), context.second, second, SECOND_RUNS
        )
        of_first, of_first_bias = _back_through_first(between, context.first, WINDOWS)
        of_first, of_second = (
            each.reshape(len(each), KERNEL, KERNEL, -1).transpose(0, 3, 1, 2).copy()
            for each in (of_first[:, : KERNEL**2], of_second)
        )
        return None, *map(torch.from_numpy, (of_first, of_first_bias, of_second, of_second_bias))


@kernel()
def _positive(maps: FloatArray, start: int, stop: int, channel: int, channels: int, found: IntArray) -> int:
    """List the (patch, cell) at which a channel is positive, and count them."""
    count = 0
    for n in range(start, stop):
        for cell in range(maps.shape[1] // channels):
            found[np.uint64(count), 0], found[np.uint64(count), 1] = n, cell
            count += maps[np.uint64(n), np.uint64(cell * channels + channel)] > 0
    return count


@kernel()
def _back_through_second(of_maps: FloatArray, pooled: Pooled, weights: FloatArray, runs: IntArray) -> tuple:
    """The gradients of the weights, the bias and the inputs."""
    (inputs, maps, winners), cells = pooled, len(runs) // 4
    of_weights, of_bias = np.zeros((OUTPUTS, WINDOW), np.float32), np.zeros(OUTPUTS, np.float32)
    of_inputs = np.zeros((len(of_maps), inputs.shape[1]), np.float32)
    found = np.empty((TOGETHER * cells, 2), np.int64)
    for start in range(0, len(of_maps), TOGETHER):
        stop = min(start + TOGETHER, len(of_maps))
        for channel in range(OUTPUTS):
            for k in range(_positive(maps, start, stop, channel, OUTPUTS, found)):
                n, cell = found[k, 0], found[k, 1]
                at = np.uint64(n), np.uint64(cell * OUTPUTS + channel)
                factor, place = of_maps[at], np.uint64(winners[at] * cells + cell)
                of_bias[channel] += factor
                for row in range(KERNEL):
                    first = n * inputs.shape[1] + runs[place, row, 0]
                    weight = channel * WINDOW + runs[place, row, 1]
                    for i in range(0, KERNEL * CHANNELS, VECTOR):
                        if i % CHANNELS == 0 and i == runs[place, row, 2]:
                            break
                        add_multiple(of_weights, weight + i, inputs, first + i, factor)
                        add_multiple(of_inputs, first + i, weights, weight + i, factor)
    return of_weights, of_bias, of_inputs


@kernel()
def _back_through_first(of_maps: FloatArray, pooled: Pooled, starts: IntArray) -> tuple:
    """The gradients of the weights, with spare columns, and of the bias."""
    (strips, maps, winners), cells = pooled, len(starts) // 4
    of_weights, of_bias = np.zeros((CHANNELS, ROWS * VECTOR), np.float32), np.zeros(CHANNELS, np.float32)
    found, sums = np.empty((TOGETHER * cells, 2), np.int64), np.empty((ROWS, VECTOR), np.float32)
    windows, factors = np.empty(len(found), np.int64), np.empty(len(found), np.float32)
    vectors = strips.reshape(-1, VECTOR)  # as these rows, a sum runs along a strip
    for start in range(0, len(of_maps), TOGETHER):
        stop = min(start + TOGETHER, len(of_maps))
        for channel in range(CHANNELS):
            count = _positive(maps, start, stop, channel, CHANNELS, found)
            total = 0.0
            for k in range(count):
                n, cell = found[k, 0], found[k, 1]
                at = np.uint64(n), np.uint64(cell * CHANNELS + channel)
                windows[k] = n * strips.shape[1] + starts[np.uint64(winners[at] * cells + cell)]
                factors[k] = of_maps[at]
                total += of_maps[at]
            sum_terms(sums, vectors, windows, factors, (0, 0, count))
            of_bias[channel] += total
            for i in range(0, ROWS * VECTOR, VECTOR):
                add_multiple(of_weights, channel * ROWS * VECTOR + i, sums, i, np.float32(1))
    return of_weights, of_bias
