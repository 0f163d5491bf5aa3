"""The CNN baseline and the SCNN-LSTM (Qin & Wang 2019, §2.2)."""

import math
import threading
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from fvlib.arrays import Arrays, FloatArray, IntArray
from fvlib.device import torch_device
from fvlib.learning.patch_cnn import DROPOUT, FEATURES, as_products, cnn_module
from fvlib.learning.sequences import sequence_pixels

HIDDEN = 128
# Patches and sequences at a time. On a processor, more would spill out of its cache.
CHUNKS, GPU_CHUNKS = (96, 320), (16_384, 16_384)

_global_random_state = threading.Lock()


class LSTM(nn.Module):
    """Eqs. 3-8. Unlike `torch.nn.LSTM`, it weighs each pixel's features once for all sequences through it."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(FEATURES, 4 * HIDDEN)
        self.hidden = nn.Linear(HIDDEN, 4 * HIDDEN, bias=False)

    def forward(self, features: Tensor, sequences: Tensor, chunk: int, output: nn.Module) -> Tensor:
        """`output(h)` at each step of `sequences`, which are (steps, count) indices into `features`."""
        scale = features.new_tensor([1, 1, 1, -2]).repeat_interleave(HIDDEN)  # g is wanted as σ(−2x)
        weighted = torch.addmm(self.input.bias * scale, features, self.input.weight.T * scale)
        recurrent = self.hidden.weight.T * scale
        answers = []
        for some in sequences.split(chunk, dim=1):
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


class VeinNetwork(nn.Module):
    """An SCNN-LSTM or, without its LSTM, the CNN baseline."""

    def __init__(self, recurrent: bool) -> None:
        super().__init__()
        self.cnn = cnn_module()
        self.lstm = LSTM() if recurrent else None
        self.output = nn.Linear(HIDDEN if recurrent else FEATURES, 2)

    def forward(
        self,
        patches: FloatArray,
        centres: IntArray,
        offsets: IntArray,
        dropout: np.random.Generator | None = None,
    ) -> Tensor:
        """Log probabilities of background and vein, as (steps, centres, 2). `patches` is a `patch_view`."""
        device = self.output.bias.device
        patch_chunk, sequence_chunk = CHUNKS if device.type == "cpu" else GPU_CHUNKS
        steps = np.ravel_multi_index(sequence_pixels(centres, offsets, patches.shape[1:3]), patches.shape[:3])
        # Neighbouring sequences share patches, so the CNN sees each pixel once.
        pixels, where = np.unique(steps, return_inverse=True)
        distinct = torch.from_numpy(patches[np.unravel_index(pixels, patches.shape[:3])]).to(device)
        features = torch.cat(list(map(as_products(self.cnn), distinct.split(patch_chunk))))
        if dropout is not None:
            kept = (dropout.random(features.shape, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
            features = features * torch.from_numpy(kept).to(device)
        sequences = torch.from_numpy(where.reshape(steps.shape).T.copy()).to(device)
        if self.lstm is None:
            return embedding(sequences, self.output(features).log_softmax(-1))
        return self.lstm(features, sequences, sequence_chunk, self.output).log_softmax(-1)

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


def mean_softmax(steps: Tensor) -> Tensor:
    """A sequence's answer for its centre, from those at its steps. Both are log probabilities."""
    return steps.logsumexp(0) - math.log(len(steps))


def build(recurrent: bool, weights: Arrays, seed: int = 0) -> VeinNetwork:
    """A network on the device, with `weights`, and random ones in the layers that they do not name."""
    with _global_random_state, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        module = VeinNetwork(recurrent)
    module.load_state_dict(
        module.state_dict() | {name: torch.tensor(value) for name, value in weights.items()}
    )
    return module.to(torch_device())
