"""A trained network's answers on the processor, with every product in 16-bit whole numbers."""

import numpy as np
import torch
from torch import Tensor, nn

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.learning.fast_cnn import Convolutions, channels_last
from fvlib.learning.fast_lstm import halved, recur
from fvlib.learning.networks import VeinNetwork
from fvlib.learning.products import LANES, ROWS, Layer, add_products, layer
from fvlib.learning.sequences import distinct_patches

CHUNK = 32 * ROWS  # patches at a time: more would spill out of the processor's cache


class RoundedNetwork:
    """It answers as `fast_network.step_answers` does, to about three decimals."""

    def __init__(self, network: VeinNetwork) -> None:
        *convolutions, dense, dense_bias = network.cnn.parameters()
        self.network, self.convolutions = network, Convolutions(convolutions, torch.int16)
        self.dense = _rounded(channels_last(dense)), _array(dense_bias)
        if lstm := network.lstm:
            weights, bias, hidden = halved(lstm)
            self.input, self.hidden = (_rounded(weights), _array(bias)), _rounded(hidden)

    def __call__(self, patches: FloatArray, centres: IntArray, offsets: IntArray) -> Tensor:
        distinct, sequences = distinct_patches(patches, centres, offsets)
        chunks = (distinct[start : start + CHUNK] for start in range(0, len(distinct), CHUNK))
        maps = (self.convolutions(chunk)[1].maps for chunk in chunks)
        features = np.concatenate([_dense(each, *self.dense).clip(0) for each in maps])
        output: nn.Linear = self.network.output
        if self.network.lstm is None:
            return output(torch.from_numpy(features))[sequences].log_softmax(-1)
        weighted = _dense(features, *self.input)
        answers, _ = recur(weighted, sequences, self.hidden, _array(output.weight), False)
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
