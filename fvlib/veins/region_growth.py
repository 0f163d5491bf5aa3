"""Region growth, after Qin, Qin & Yu 2011.

This is a reconstruction: the two replicated papers say only that it combines valley depth and symmetry.
"""

import numpy as np
import scipy

from fvlib.arrays import BoolArray, FloatArray
from fvlib.compute.kernels import kernel
from fvlib.veins.filters import EIGHT_ANGLES, NOISE_FLOOR, Detection, mirrored, percentile_within, smooth

SEED_PERCENTILE = 90


def region_growth(
    images: FloatArray, masks: BoolArray, reach: float, smoothing: float, percentile: float
) -> Detection:
    """Grow from the deepest, most symmetric valleys through neighbours above `percentile`."""
    response = valley_response(images, reach, smoothing)
    seeds, ground = (
        masks & (response > percentile_within(response, masks, level) + NOISE_FLOOR)
        for level in (max(SEED_PERCENTILE, percentile), percentile)
    )
    within_an_image = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))
    regions, count = scipy.ndimage.label(ground, within_an_image)
    seeded = np.zeros(count + 1, bool)
    seeded[regions[seeds]] = True
    return response, seeded[regions]


def valley_response(images: FloatArray, reach: float, smoothing: float) -> FloatArray:
    """The best depth × symmetry over eight profiles that end `reach` pixels to either side."""
    border = int(reach) + 2
    offsets = reach * np.stack([-np.sin(EIGHT_ANGLES), np.cos(EIGHT_ANGLES)], axis=1)
    padded = mirrored(smooth(images, smoothing), border)
    response, ends = np.zeros(images.shape), np.empty((2, images.shape[2]))
    for best, image in zip(response, padded, strict=True):
        _fill_valleys(best, image, border, offsets, NOISE_FLOOR, *ends)
    return response


@kernel(error_model="numpy")
def _fill_valleys(
    response: FloatArray,
    padded: FloatArray,
    border: int,
    offsets: FloatArray,
    least: float,
    one: FloatArray,
    other: FloatArray,
) -> None:
    for y in range(len(response)):
        floor = padded[y + border, border:]
        for k in range(len(offsets)):
            dy, dx = offsets[k, 0], offsets[k, 1]
            _sample_row(padded, y + border + dy, border + dx, one)
            _sample_row(padded, y + border - dy, border - dx, other)
            for x in range(len(one)):
                low, high = min(one[x], other[x]) - floor[x], max(one[x], other[x]) - floor[x]
                if low > least:
                    response[y, x] = max(response[y, x], (low + high) / 2 * low / high)


@kernel()
def _sample_row(image: FloatArray, y: float, x: float, row: FloatArray) -> None:
    """Bilinear samples at (y, x), (y, x + 1), …"""
    upper, lower, down, right = image[int(y), int(x) :], image[int(y) + 1, int(x) :], y % 1, x % 1
    for i in range(len(row)):
        near, far = (
            upper[i] + down * (lower[i] - upper[i]),
            upper[i + 1] + down * (lower[i + 1] - upper[i + 1]),
        )
        row[i] = near + right * (far - near)
