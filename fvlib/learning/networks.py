"""The CNN baseline and the SCNN-LSTM (Qin & Wang 2019, §2.2), as ordinary layers.

Training runs these layers' weights through `fast_network`, and inference through `rounded_network`.
"""

import math
import threading

import torch
from torch import Tensor, nn

from fvlib.arrays import Arrays

FEATURES, HIDDEN, KERNEL, DROPOUT = 100, 128, 5, 0.5

_global_random_state = threading.Lock()


def cnn_module() -> nn.Sequential:
    """From an 11 × 11 patch to 100 features. Dropout follows in training."""
    return nn.Sequential(
        nn.Conv2d(1, 24, KERNEL, padding=2),
        nn.ReLU(),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.Conv2d(24, 48, KERNEL, padding=2),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(48 * 3 * 3, FEATURES),
        nn.ReLU(),
    )


class LSTM(nn.Module):
    """Eqs. 3-8."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(FEATURES, 4 * HIDDEN)
        self.hidden = nn.Linear(HIDDEN, 4 * HIDDEN, bias=False)

    def forward(self, sequences: Tensor) -> Tensor:
        """From features (steps, count, 100) to the state after each step, (steps, count, 128)."""
        state = cell = sequences.new_zeros(sequences.shape[1], HIDDEN)
        states = []
        for features in sequences:
            i, f, o, g = (self.input(features) + self.hidden(state)).chunk(4, dim=1)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            state = o.sigmoid() * cell.tanh()
            states.append(state)
        return torch.stack(states)


class VeinNetwork(nn.Module):
    """An SCNN-LSTM or, without its LSTM, the CNN baseline."""

    def __init__(self, recurrent: bool) -> None:
        super().__init__()
        self.cnn = cnn_module()
        self.lstm = LSTM() if recurrent else None
        self.output = nn.Linear(HIDDEN if recurrent else FEATURES, 2)

    def forward(self, patches: Tensor) -> Tensor:
        """From patches (steps, count, 11, 11) to log probabilities of background and vein at each step."""
        steps, count, *size = patches.shape
        features = self.cnn(patches.reshape(steps * count, 1, *size)).view(steps, count, FEATURES)
        if self.lstm is not None:
            features = self.lstm(features)
        return self.output(features).log_softmax(-1)

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


def mean_softmax(steps: Tensor) -> Tensor:
    """A sequence's answer for its centre, from those at its steps. Both are log probabilities."""
    return steps.logsumexp(0) - math.log(len(steps))


def build(recurrent: bool, weights: Arrays, seed: int = 0, device: torch.device | str = "cpu") -> VeinNetwork:
    """A network on the device, with `weights`, and random ones in the layers that they do not name."""
    with _global_random_state, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        module = VeinNetwork(recurrent)
    module.load_state_dict(
        module.state_dict() | {name: torch.tensor(value) for name, value in weights.items()}
    )
    return module.to(device)
