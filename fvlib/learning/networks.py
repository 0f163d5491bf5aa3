"""The CNN baseline and the SCNN-LSTM (Qin & Wang 2019, §2.2)."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from fvlib.arrays import Arrays, FloatArray, IntArray
from fvlib.learning.sequences import sequence_pixels

FEATURES, HIDDEN = 100, 128
CHUNK = 768  # patches or sequences at a time: more would spill out of the processor's cache


def cnn_module() -> nn.Sequential:
    """From an 11 × 11 patch to 100 features. ReLU and max-pooling commute; pooling first is cheaper."""
    return nn.Sequential(
        nn.Conv2d(1, 24, 5, padding=2),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Conv2d(24, 48, 5, padding=2),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(48 * 3 * 3, FEATURES),
        nn.ReLU(),
        nn.Dropout(0.5),
    )


class LSTM(nn.Module):
    """Eqs. 3-8. Unlike `torch.nn.LSTM`, it weighs each pixel's features once for all sequences through it."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(FEATURES, 4 * HIDDEN)
        self.hidden = nn.Linear(HIDDEN, 4 * HIDDEN, bias=False)

    def forward(self, weighted: Tensor, sequences: Tensor) -> Tensor:
        """h at each step of `sequences`, (steps, count) indices into `weighted = self.input(features)`."""
        states: list[Tensor] = []
        cell = weighted.new_zeros(1)
        for pixels in sequences:
            gates = weighted.index_select(0, pixels)
            if states:
                gates.addmm_(states[-1], self.hidden.weight.T)
            sigmoids, g = gates.split([3 * HIDDEN, HIDDEN], dim=1)
            i, f, o = sigmoids.sigmoid().chunk(3, dim=1)
            cell = torch.addcmul(i * g.tanh(), f, cell)
            states.append(o * cell.tanh())
        return torch.stack(states)


class VeinNetwork(nn.Module):
    """An SCNN-LSTM or, without its LSTM, the CNN baseline."""

    def __init__(self, recurrent: bool) -> None:
        super().__init__()
        self.cnn = cnn_module().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.lstm = LSTM() if recurrent else None
        self.output = nn.Linear(HIDDEN if recurrent else FEATURES, 2)

    def forward(self, patches: FloatArray, centres: IntArray, offsets: IntArray) -> Tensor:
        """Log probabilities of background and vein at each centre. `patches` is a `patch_view`."""
        steps = np.ravel_multi_index(sequence_pixels(centres, offsets, patches.shape[1:3]), patches.shape[:3])
        # Neighbouring sequences share patches, so the CNN sees each pixel once.
        pixels, where = np.unique(steps, return_inverse=True)
        distinct = torch.from_numpy(patches[np.unravel_index(pixels, patches.shape[:3])])
        features = torch.cat([self.cnn(chunk) for chunk in distinct[:, None].split(CHUNK)])
        sequences = torch.from_numpy(where.reshape(steps.shape).T.copy())
        if self.lstm is None:
            logits = self.output(features)[sequences]
        else:
            weighted = self.lstm.input(features)
            logits = torch.cat([self.output(self.lstm(weighted, s)) for s in sequences.split(CHUNK, 1)], 1)
        return logits.log_softmax(-1).logsumexp(0) - math.log(len(offsets))  # the mean softmax

    def weights(self) -> Arrays:
        return {name: value.numpy().copy() for name, value in self.state_dict().items()}

    def load(self, weights: Arrays) -> "VeinNetwork":
        """Take on `weights`, and keep the layers that they do not name."""
        self.load_state_dict(
            self.state_dict() | {name: torch.tensor(value) for name, value in weights.items()}
        )
        return self


def restore(weights: Arrays) -> VeinNetwork:
    """A trained network, ready for inference."""
    with torch.random.fork_rng(devices=[]):  # building layers draws from the caller's random state
        return VeinNetwork(recurrent=any(name.startswith("lstm.") for name in weights)).load(weights).eval()
