"""What `VeinNetwork.forward` computes, in float32 and without its repeated work.

Neighbouring sequences share patches, so the CNN sees each pixel once. A processor runs kernels of our own,
and any other device the ordinary layers.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from fvlib.arrays import FloatArray, IntArray
from fvlib.learning.cnn_gradients import features_of
from fvlib.learning.fast_lstm import outputs_of
from fvlib.learning.networks import DROPOUT, VeinNetwork
from fvlib.learning.sequences import distinct_patches

CHUNK, DEVICE_CHUNK = 768, 16_384  # patches or sequences at a time, which bounds the memory


def step_answers(
    network: VeinNetwork,
    patches: FloatArray,
    centres: IntArray,
    offsets: IntArray,
    dropout: np.random.Generator | None = None,
) -> Tensor:
    """Log probabilities of background and vein, as (steps, centres, 2). `patches` is a `patch_view`."""
    device, lstm, output = network.output.bias.device, network.lstm, network.output
    distinct, where = distinct_patches(patches, centres, offsets)
    pixels, sequences = torch.from_numpy(distinct).to(device), torch.from_numpy(where).to(device)
    if device.type == "cpu":
        features = torch.cat([features_of(network.cnn, some) for some in pixels.split(CHUNK)])
    else:
        features = torch.cat([network.cnn(some[:, None]) for some in pixels.split(DEVICE_CHUNK)])
    if dropout is not None:
        kept = (dropout.random(features.shape, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
        features = features * torch.from_numpy(kept).to(device)
    if lstm is None:
        answers = embedding(sequences, output(features))
    elif device.type == "cpu":
        answers = outputs_of(lstm, output.weight, features, where) + output.bias
    else:
        chunks = sequences.split(DEVICE_CHUNK, dim=1)
        answers = torch.cat([output(lstm(embedding(some, features))) for some in chunks], dim=1)
    return answers.log_softmax(-1)
