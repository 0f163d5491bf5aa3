"""What `VeinNetwork.forward` computes, without its repeated work.

Neighbouring sequences share patches. So the CNN sees each pixel once, and the LSTM weighs its features once.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from fvlib.arrays import FloatArray, IntArray
from fvlib.learning.fast_cnn import as_products
from fvlib.learning.networks import DROPOUT, HIDDEN, LSTM, VeinNetwork
from fvlib.learning.sequences import sequence_pixels

# Patches and sequences at a time. On a processor, more would spill out of its cache.
CHUNKS, GPU_CHUNKS = (96, 320), (16_384, 16_384)


def step_answers(
    network: VeinNetwork,
    patches: FloatArray,
    centres: IntArray,
    offsets: IntArray,
    dropout: np.random.Generator | None = None,
) -> Tensor:
    """Log probabilities of background and vein, as (steps, centres, 2). `patches` is a `patch_view`."""
    device = network.output.bias.device
    patch_chunk, sequence_chunk = CHUNKS if device.type == "cpu" else GPU_CHUNKS
    steps = np.ravel_multi_index(sequence_pixels(centres, offsets, patches.shape[1:3]), patches.shape[:3])
    pixels, where = np.unique(steps, return_inverse=True)
    distinct = torch.from_numpy(patches[np.unravel_index(pixels, patches.shape[:3])]).to(device)
    features = torch.cat(list(map(as_products(network.cnn), distinct.split(patch_chunk))))
    if dropout is not None:
        kept = (dropout.random(features.shape, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
        features = features * torch.from_numpy(kept).to(device)
    sequences = torch.from_numpy(where.reshape(steps.shape).T.copy()).to(device)
    if network.lstm is None:
        return embedding(sequences, network.output(features).log_softmax(-1))
    return _recur(network.lstm, network.output, features, sequences.split(sequence_chunk, 1)).log_softmax(-1)


def _recur(lstm: LSTM, output: nn.Module, features: Tensor, chunks: Sequence[Tensor]) -> Tensor:
    """`output(lstm(...))`. Each chunk of sequences is (steps, count) indices into `features`."""
    scale = features.new_tensor([1, 1, 1, -2]).repeat_interleave(HIDDEN)  # g is wanted as σ(−2x)
    weighted = torch.addmm(lstm.input.bias * scale, features, lstm.input.weight.T * scale)
    recurrent = lstm.hidden.weight.T * scale
    answers = []
    for some in chunks:
        if weighted.requires_grad:  # one look-up, because each one's gradient is as large as `weighted`
            steps = map(torch.clone, embedding(some, weighted))
        else:
            steps = map(partial(embedding, weight=weighted), some)
        cell, state, outputs = weighted.new_zeros(1), None, []
        for gates in steps:
            if state is not None:
                gates.addmm_(state, recurrent)
            i, f, o, g = gates.sigmoid_().chunk(4, dim=1)
            cell = torch.addcmul(_times_tanh(i, g), f, cell)
            state = _times_tanh(o, (-2 * cell).sigmoid_())
            outputs.append(output(state))
        answers.append(torch.stack(outputs))
    return torch.cat(answers, dim=1)


def _times_tanh(gate: Tensor, sigmoid: Tensor) -> Tensor:
    """gate · tanh x from σ(−2x), as tanh x = 1 − 2σ(−2x). torch's own tanh can take three times as long."""
    return torch.addcmul(gate, gate, sigmoid, value=-2)
