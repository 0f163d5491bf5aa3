"""The LSTM and the output's weights as kernels for the processor, with their gradients.

As σ(x) = ½ + ½ tanh(x / 2), the weights of the gates i, f and o are halved, and all four take one tanh.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.learning.networks import HIDDEN, LSTM
from fvlib.learning.products import ROWS, Layer, add_products, layer

# Where each part of a step's record begins: the tanh of each gate's sum, the cell, its tanh, and the state.
IN, FORGET, OUT, NEW, CELL, SQUASHED, STATE, RECORD = range(0, 8 * HIDDEN, HIDDEN)
HALF, ONE = np.float32(0.5), np.float32(1)
SATURATED = np.float32(6.29)  # where `_tanh` reaches 1


def halved(lstm: LSTM) -> tuple[Tensor, Tensor, Tensor]:
    """The inputs' weights and bias, and the state's weights, with the gates along the last axis."""
    scale = torch.tensor([0.5, 0.5, 0.5, 1]).repeat_interleave(HIDDEN)
    return lstm.input.weight.T * scale, lstm.input.bias * scale, lstm.hidden.weight.T * scale


def outputs_of(lstm: LSTM, output: Tensor, features: Tensor, sequences: IntArray) -> Tensor:
    """`lstm(features[sequences]) @ output.T`, in float32 and with gradients."""
    weights, bias, hidden = halved(lstm)
    return _Recurred.apply(
        torch.addmm(bias, features, weights), hidden, output, sequences, torch.is_grad_enabled()
    )


class _Recurred(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, weighted: Tensor, hidden: Tensor, output: Tensor, sequences: IntArray, keep: bool
    ) -> Tensor:
        context.save_for_backward(weighted, hidden, output)
        context.sequences = sequences
        weights = layer(hidden, torch.float32), output.detach().numpy()
        answers, context.records = recur(weighted.detach().numpy(), sequences, *weights, keep)
        return torch.from_numpy(answers)

    @staticmethod
    def backward(context: Any, left: Tensor) -> tuple[Tensor | None, ...]:
        (weighted, hidden, output), sequences = context.saved_tensors, torch.from_numpy(context.sequences)
        of_states = (left @ output).numpy()
        of_sums = torch.from_numpy(_back(of_states, context.records, layer(hidden.T, torch.float32)))
        states = torch.from_numpy(context.records[..., STATE:])
        of_weighted = torch.zeros_like(weighted).index_add_(0, sequences.flatten(), of_sums.flatten(0, 1))
        of_hidden = states[:-1].flatten(0, 1).T @ of_sums[1:].flatten(0, 1)
        return of_weighted, of_hidden, left.flatten(0, 1).T @ states.flatten(0, 1), None, None


@kernel(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _tanh(values: FloatArray, results: FloatArray) -> None:
    """Lambert's continued fraction, to within 10⁻⁵. Unlike the library's tanh, it vectorises."""
    for k in range(len(values)):
        x = min(max(values[k], -SATURATED), SATURATED)
        square, above, below = x * x, ONE, np.float32(45)
        for upper, lower in (
            (990, 13_860),
            (135_135, 945_945),
            (4_729_725, 16_216_200),
            (34_459_425, 34_459_425),
        ):
            above, below = above * square + np.float32(upper), below * square + np.float32(lower)
        results[k] = x * above / below


@kernel(fastmath=True)
def recur(
    weighted: FloatArray, sequences: IntArray, hidden: Layer, output: FloatArray, keep: bool
) -> tuple[FloatArray, FloatArray]:
    """Eqs. 3-8 and the output's weights. `sequences` is (steps, count) indices into `weighted`.

    Returns the answers and, if they are to be kept, the steps' records.
    """
    steps, count = sequences.shape
    answers = np.empty((steps, count, 2), np.float32)
    records = np.empty((steps, count, RECORD) if keep else (1, 1, RECORD), np.float32)
    sums = np.zeros((ROWS, 4 * HIDDEN), np.float32)
    state, cell = np.zeros((ROWS, HIDDEN), np.float32), np.empty((ROWS, HIDDEN), np.float32)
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
                now = records[step * keep, (start + row) * keep]
                _tanh(sums[row], now)
                for k in range(HIDDEN):
                    i, f = HALF + HALF * now[IN + k], HALF + HALF * now[FORGET + k]
                    cell[row, k] = now[CELL + k] = f * cell[row, k] + i * now[NEW + k]
                _tanh(cell[row], now[SQUASHED:])
                background = vein = np.float32(0)
                for k in range(HIDDEN):
                    state[row, k] = now[STATE + k] = h = (HALF + HALF * now[OUT + k]) * now[SQUASHED + k]
                    background += output[0, k] * h
                    vein += output[1, k] * h
                answers[step, start + row, 0], answers[step, start + row, 1] = background, vein
    return answers, records


@kernel(fastmath=True)
def _back(of_states: FloatArray, records: FloatArray, hidden_back: Layer) -> FloatArray:
    """From the states' gradients by way of the output to those of the gates' sums, last step first."""
    steps, count, _ = records.shape
    of_sums, latest = (
        np.empty((steps, count, 4 * HIDDEN), np.float32),
        np.zeros((ROWS, 4 * HIDDEN), np.float32),
    )
    of_state, of_cell = np.empty((ROWS, HIDDEN), np.float32), np.empty((ROWS, HIDDEN), np.float32)
    blank = np.zeros(RECORD, np.float32)
    for start in range(0, count, ROWS):
        of_cell.fill(0)
        for step in range(steps - 1, -1, -1):
            of_state.fill(0)
            if step < steps - 1:
                add_products(of_state, latest, hidden_back)
            for row in range(min(ROWS, count - start)):
                now, direct = records[step, start + row], of_states[step, start + row]
                before, found = records[step - 1, start + row] if step else blank, of_sums[step, start + row]
                for k in range(HIDDEN):
                    h, squashed = of_state[row, k] + direct[k], now[SQUASHED + k]
                    of_cell[row, k] += h * (HALF + HALF * now[OUT + k]) * (ONE - squashed * squashed)
                    found[OUT + k] = HALF * h * squashed
                for k in range(HIDDEN):
                    c = of_cell[row, k]
                    found[IN + k], found[FORGET + k] = HALF * c * now[NEW + k], HALF * c * before[CELL + k]
                    found[NEW + k] = c * (HALF + HALF * now[IN + k])
                    of_cell[row, k] = c * (HALF + HALF * now[FORGET + k])
                for k in range(4 * HIDDEN):
                    latest[row, k] = found[k] = found[k] * (ONE - now[k] * now[k])
    return of_sums
