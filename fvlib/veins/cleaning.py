"""A small network that takes noise and mottle off a flattened region, and leaves the veins.

It was trained on drawn veins alone, by tools/train_cleaning.py.
It runs in NumPy, because torch is slow to import.
"""

from pathlib import Path

import cv2
import numpy as np

from fvlib.arrays import FloatArray
from fvlib.compute.threads import one_blas_thread
from fvlib.files.storage import load_arrays

SPACINGS = (1, 1, 2, 4, 2, 1, 1)  # of each layer's 3 × 3 taps
_stored = load_arrays(Path(__file__).with_name("cleaning.safetensors"))
# Each is (outputs, inputs, 3, 3).
CLEANING_LAYERS = [_stored[str(n)].astype(np.float32) for n in range(len(SPACINGS))]


def cleaned(flat: FloatArray) -> FloatArray:
    """The region plus the network's correction. Each square of 2 × 2 pixels is one place with 4 channels."""
    even = cv2.copyMakeBorder(flat, 0, len(flat) % 2, 0, flat.shape[1] % 2, cv2.BORDER_REPLICATE)
    rows, columns = len(even) // 2, even.shape[1] // 2
    values = even.reshape(rows, 2, columns, 2).transpose(1, 3, 0, 2).reshape(4, rows, columns)
    with one_blas_thread():
        for layer, (weights, spacing) in enumerate(zip(CLEANING_LAYERS, SPACINGS, strict=True)):
            values = _convolved(np.maximum(values, 0) if layer else values, weights, spacing)
    correction = values.reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(even.shape)
    return flat + correction[: len(flat), : flat.shape[1]]


def _convolved(values: FloatArray, weights: FloatArray, spacing: int) -> FloatArray:
    channels, rows, columns = values.shape
    padded = np.zeros((channels, rows + 2 * spacing, columns + 2 * spacing), np.float32)
    padded[:, spacing:-spacing, spacing:-spacing] = values
    taps = np.lib.stride_tricks.sliding_window_view(padded, (rows, columns), (1, 2))[:, ::spacing, ::spacing]
    return (weights.reshape(len(weights), -1) @ taps.reshape(-1, rows * columns)).reshape(-1, rows, columns)
