"""Smooth templates, such as blurred captures give, correlate well by chance. Their distances are raised."""

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel

USUAL_SMOOTHNESS = 0.45  # of a sharp capture
HANDICAP = 0.3  # the share by which a distance grows, for each unit of smoothness beyond that


def handicaps(templates: IntArray) -> FloatArray:
    """Smoothness is a template's correlation with itself: one row down, counted twice, and two columns on."""
    count, rows, columns, channels = templates.shape
    runs = np.ascontiguousarray(templates).reshape(count, rows, columns * channels)
    energy, down, along = totals = np.zeros((3, count), np.int64)
    for total, step in zip(totals, ((0, 0), (1, 0), (0, 2 * channels)), strict=True):
        _add_products(total, runs, *step)
    smoothness = (2 * down + along) / (3 * np.maximum(energy, 1))
    return HANDICAP * np.maximum(smoothness - USUAL_SMOOTHNESS, 0)


@kernel()
def _add_products(totals: IntArray, runs: IntArray, down: int, along: int) -> None:
    count, rows, length = runs.shape
    for n in range(count):
        for y in range(rows - down):
            total = np.int32(0)
            for i in range(np.uint64(max(length - along, 0))):
                total = np.int32(total + runs[n, y, i] * runs[n, y + down, i + np.uint64(along)])
            totals[n] += total
