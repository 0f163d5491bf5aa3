"""The SCNN-LSTM on torch's own `nn.LSTM`: the benchmarks' rival, and a check of the gradients.

The readable form is in notebook 02. It repeats work for each sequence, so it would be an unfair rival.
"""

import numpy as np
import torch
from torch import nn

from fvlib.learning.networks import DROPOUT, FEATURES, HIDDEN
from fvlib.learning.sequences import sequence_pixels


class PlainNetwork(nn.Module):
    """It shares `network`'s CNN and output layer, and copies its LSTM. Each pixel gets its features once."""

    def __init__(self, network):
        super().__init__()
        self.cnn, self.output, self.lstm = network.cnn, network.output, nn.LSTM(FEATURES, HIDDEN)
        self.lstm.to(network.output.bias.device)
        ours = network.lstm.input.weight, network.lstm.hidden.weight, network.lstm.input.bias
        with torch.no_grad():
            for theirs, weight in zip(self.lstm.parameters(), (*ours, 0 * ours[2]), strict=True):
                i, f, o, g = weight.chunk(4)
                theirs.copy_(torch.cat([i, f, g, o]))

    def forward(self, patches, centres, offsets, dropout=False):
        steps = np.ravel_multi_index(sequence_pixels(centres, offsets, patches.shape[1:3]), patches.shape[:3])
        pixels, where = np.unique(steps, return_inverse=True)
        distinct = torch.from_numpy(patches[np.unravel_index(pixels, patches.shape[:3])])
        features = self.cnn(distinct[:, None].to(self.output.bias.device))
        states, _ = self.lstm(nn.functional.dropout(features, DROPOUT, dropout)[where.reshape(steps.shape).T])
        return self.output(states).softmax(-1).mean(0).log()
