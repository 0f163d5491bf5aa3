"""Taking the scanner's lighting and gain out of a region."""

from functools import lru_cache

import cv2
import numpy as np
import scipy

from fvlib.arrays import FloatArray, median
from fvlib.compute.threads import one_blas_thread

LIGHT_SCALE = (1.5 / 39, 30 / 146)  # σ of the lighting estimate, as shares of the region's rows and columns
DETAIL_SCALE = 1.5 / 39  # σ under which contrast counts as the veins', as a share of the rows
CONTRAST = 0.0075  # of the median pixel, in log grey
LEAST_CONTRAST = 0.001  # so that rounding error is not raised to a pattern


def even_light(region: FloatArray) -> FloatArray:
    """Divide by the lighting, so that tissue is 0.5.

    Side lamps make long bright bands, which every detector would take for veins shared by all fingers.
    """
    # Mirrored along the finger: repeating the last column would let one dark border darken a long stretch.
    rows, columns = region.shape
    down = _blur(rows, LIGHT_SCALE[0], "nearest")
    along = _blur(columns, LIGHT_SCALE[1], "reflect")
    with one_blas_thread():  # waking more would take longer than the product
        light = (down @ region @ along.T).astype(np.float32)
    return (0.5 * region / np.maximum(light, 1e-6)).clip(0, 1)


def even_contrast(region: FloatArray) -> FloatArray:
    """Bring an evenly lit region's contrast half way to a fixed one, which undoes most of a camera's gamma.

    Going all the way raised the error on the tuning fingers: how well its veins show is a finger's own trait.
    """
    log = np.log(np.maximum(2 * region, 1e-3))
    detail = abs(log - cv2.GaussianBlur(log, (0, 0), DETAIL_SCALE * len(region)))
    gain = (CONTRAST / max(median(detail.ravel()), LEAST_CONTRAST)) ** 0.5
    return (0.5 * np.exp(gain * log)).clip(0, 1)


@lru_cache(maxsize=16)
def _blur(size: int, share: float, mode: str) -> FloatArray:
    """A Gaussian blur as a matrix, which is the faster form for one this wide."""
    return scipy.ndimage.gaussian_filter1d(np.eye(size), share * size, axis=0, mode=mode)
