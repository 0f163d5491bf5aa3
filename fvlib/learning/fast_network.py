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
from fvlib.learning.cnn_gradients import features_of
from fvlib.learning.networks import DROPOUT, HIDDEN, LSTM, VeinNetwork
from fvlib.learning.sequences import distinct_patches

# Patches and sequences at a time. A training batch is one chunk.
CHUNKS, GPU_CHUNKS = (768, 320), (16_384, 16_384)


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
    distinct, where = distinct_patches(patches, centres, offsets)
    chunks = torch.from_numpy(distinct).split(patch_chunk)
    if device.type == "cpu":
        features = torch.cat([features_of(network.cnn, chunk) for chunk in chunks])
    else:
        features = torch.cat([network.cnn(chunk[:, None].to(device)) for chunk in chunks])
    if dropout is not None:
        kept = (dropout.random(features.shape, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
        features = features * torch.from_numpy(kept).to(device)
    sequences = torch.from_numpy(where).to(device)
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
