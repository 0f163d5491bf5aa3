"""A trained network's answers on the processor, with every product in 16-bit whole numbers."""

import numpy as np
import torch
from torch import Tensor, nn

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.learning.fast_cnn import Convolutions, dense_weights
from fvlib.learning.networks import HIDDEN, VeinNetwork
from fvlib.learning.products import LANES, ROWS, Layer, add_products, layer
from fvlib.learning.sequences import distinct_patches

CHUNK = 32 * ROWS  # patches at a time: more would spill out of the processor's cache
SATURATED = np.float32(4.97)  # where `_tanh` reaches 1


class RoundedNetwork:
    """It answers as `fast_network.step_answers` does, to about three decimals."""

    def __init__(self, network: VeinNetwork) -> None:
        self.network, self.convolutions = network, Convolutions(network.cnn, torch.int16)
        self.dense = _rounded(dense_weights(network.cnn)), _array(network.cnn[7].bias)
        if lstm := network.lstm:
            scale = torch.tensor([0.5, 0.5, 0.5, 1]).repeat_interleave(HIDDEN)  # σ(x) = ½ + ½ tanh(x / 2)
            self.input = _rounded(lstm.input.weight.T * scale), _array(lstm.input.bias * scale)
            self.hidden = _rounded(lstm.hidden.weight.T * scale)

    def __call__(self, patches: FloatArray, centres: IntArray, offsets: IntArray) -> Tensor:
        distinct, sequences = distinct_patches(patches, centres, offsets)
        chunks = (distinct[start : start + CHUNK] for start in range(0, len(distinct), CHUNK))
        maps = (self.convolutions(chunk)[1].maps for chunk in chunks)
        features = np.concatenate([_dense(each, *self.dense).clip(0) for each in maps])
        output: nn.Linear = self.network.output
        if self.network.lstm is None:
            return output(torch.from_numpy(features))[sequences].log_softmax(-1)
        answers = _recur(_dense(features, *self.input), sequences, self.hidden, _array(output.weight))
        return (torch.from_numpy(answers) + output.bias).log_softmax(-1)


def _array(values: Tensor) -> FloatArray:
    return values.detach().numpy()


def _rounded(weights: Tensor) -> Layer:
    return layer(weights, torch.int16)


@kernel()
def _dense(inputs: FloatArray, weights: Layer, bias: FloatArray) -> FloatArray:
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    sums = np.empty((ROWS, len(bias) + LANES), np.float32)
    for start in range(0, len(inputs), ROWS):
        sums.fill(0)
        add_products(sums, inputs[start : start + ROWS], weights)
        for row in range(ROWS):
            for i in range(len(bias)):
                outputs[np.uint64(start + row), i] = sums[row, i] + bias[i]
    return outputs


@kernel(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _tanh(values: FloatArray, results: FloatArray) -> None:
    """Lambert's continued fraction, to within 10⁻⁴. Unlike the library's tanh, it vectorises."""
    for k in range(len(values)):
        x = min(max(values[k], -SATURATED), SATURATED)
        square, first = x * x, np.float32(135_135)
        above = first + square * (np.float32(17_325) + square * (np.float32(378) + square))
        below = first + square * (np.float32(62_370) + square * (np.float32(3150) + square * np.float32(28)))
        results[k] = x * above / below


@kernel(fastmath=True)
def _recur(weighted: FloatArray, sequences: IntArray, hidden: Layer, output: FloatArray) -> FloatArray:
    """Eqs. 3-8 and the output's weights. `sequences` is (steps, count) indices into `weighted`."""
    (steps, count), half = sequences.shape, np.float32(0.5)
    answers, sums = np.empty((steps, count, 2), np.float32), np.zeros((ROWS, 4 * HIDDEN), np.float32)
    state, cell = np.zeros((ROWS, HIDDEN), np.float32), np.empty((ROWS, HIDDEN), np.float32)
    gates, squashed = np.empty(4 * HIDDEN, np.float32), np.empty(HIDDEN, np.float32)
    for start in range(0, count, ROWS):
        rows = min(ROWS, count - start)
        cell.fill(0)
        for step in range(steps):
            for row in range(rows):
                pixel = sequences[step, start + row]
                for k in range(4 * HIDDEN):
                    sums[row, k] = weighted[pixel, k]
            if step:
                add_products(sums, state, hidden)
            for row in range(rows):
                _tanh(sums[row], gates)
                for k in range(HIDDEN):
                    i, f, g = half + half * gates[k], half + half * gates[HIDDEN + k], gates[3 * HIDDEN + k]
                    cell[row, k] = f * cell[row, k] + i * g
                _tanh(cell[row], squashed)
                background = vein = np.float32(0)
                for k in range(HIDDEN):
                    state[row, k] = h = (half + half * gates[2 * HIDDEN + k]) * squashed[k]
                    background += output[0, k] * h
                    vein += output[1, k] * h
                answers[step, start + row, 0], answers[step, start + row, 1] = background, vein
    return answers
