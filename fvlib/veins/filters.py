"""Filters and thresholds that the detectors share. All work on stacks, (images, rows, columns).

Angles run anticlockwise on screen from the +x axis, and images are mirrored at their borders.
"""

import numpy as np
import scipy

from fvlib.arrays import BoolArray, FloatArray

NOISE_FLOOR = 1e-9  # smaller responses are rounding error
EIGHT_ANGLES = np.arange(1, 9) * np.pi / 8

Detection = tuple[FloatArray, BoolArray]  # a detector's response, higher on veins, and the code made from it


def gaussian_kernel(sigma: float, order: int) -> FloatArray:
    """Correlation weights of a Gaussian or its first or second derivative, cut off at 4σ."""
    radius = max(1, int(4 * sigma + 0.5))
    x = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-(x**2) / 2)
    bell /= bell.sum()
    if order == 0:
        return bell
    kernel = bell * (x if order == 1 else x**2 - 1) / sigma**order
    return kernel - kernel.sum() * bell  # or the cut-off tails would give flat tissue a curvature


def gaussian_derivatives(images: FloatArray, sigma: float, *orders: tuple[int, int]) -> list[FloatArray]:
    """One stack for each (order in y, order in x)."""
    across = {
        order: scipy.ndimage.correlate1d(images, gaussian_kernel(sigma, order), -1, np.float64, "mirror")
        for order in {x for _, x in orders}
    }
    return [
        scipy.ndimage.correlate1d(across[x], gaussian_kernel(sigma, y), -2, mode="mirror") for y, x in orders
    ]


def smooth(images: FloatArray, sigma: float) -> FloatArray:
    return gaussian_derivatives(images, sigma, (0, 0))[0] if sigma else images.astype(np.float64)


def mirrored(images: FloatArray, width: int) -> FloatArray:
    return np.pad(images, ((0, 0), (width, width), (width, width)), mode="reflect")


def percentile_within(responses: FloatArray, masks: BoolArray, percent: float) -> FloatArray:
    """Each image's percentile over its mask, shaped to broadcast; infinite where the mask is empty."""
    levels = [
        np.percentile(response[mask], percent) if mask.any() else np.inf
        for response, mask in zip(responses, masks, strict=True)
    ]
    return np.reshape(levels, (-1, 1, 1))


def above_positive_median(responses: FloatArray, masks: BoolArray, percentile: float = 50) -> BoolArray:
    """Responses above the median of the finger's positive ones, or another percentile. 0 keeps them all.

    Where none is, because the strongest tie (as along a drawn line), those strongest are kept.
    """
    positive = masks & (responses > NOISE_FLOOR)
    if not percentile:
        return positive
    median = percentile_within(responses, positive, percentile)
    above = positive & (responses > median + NOISE_FLOOR)
    with_ties = positive & (responses > median - NOISE_FLOOR)
    return np.where(above.any(axis=(1, 2), keepdims=True), above, with_ties)


def above_otsu(responses: FloatArray, masks: BoolArray) -> BoolArray:
    """Responses above Otsu's threshold for the finger's, on 256 bins."""
    from skimage.filters import threshold_otsu  # slow to import, and rarely needed

    levels = [
        threshold_otsu(response[mask]) if mask.any() else np.inf
        for response, mask in zip(responses, masks, strict=True)
    ]
    return masks & (responses > np.reshape(levels, (-1, 1, 1)))
