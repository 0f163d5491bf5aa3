"""The wide line detector (Huang et al. 2010)."""

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.veins.filters import Detection, mirrored, smooth

ROUNDING = 1e-6  # float32 grey values one level apart differ by 1/255 only to within this


def wide_line(
    images: FloatArray, masks: BoolArray, radius: float, smoothing: float, tolerance: float
) -> Detection:
    """Pixels for which at most half of the surrounding disc is as dark, to within `tolerance`."""
    border = int(radius)
    y, x = np.ogrid[-border : border + 1, -border : border + 1]
    disc = np.argwhere(y**2 + x**2 <= radius**2)
    as_dark = _count_as_dark(mirrored(smooth(images, smoothing), border), disc, border, tolerance + ROUNDING)
    return 1 - as_dark / len(disc), as_dark <= (len(disc) + 1) // 2


@kernel()
def _count_as_dark(padded: FloatArray, disc: IntArray, border: int, tolerance: float) -> IntArray:
    counts = np.zeros((len(padded), padded.shape[1] - 2 * border, padded.shape[2] - 2 * border), np.int64)
    for n, y in np.ndindex(counts.shape[:2]):
        row, centres = counts[n, y], padded[n, y + border, border:]
        for dy, dx in disc:
            others = padded[n, y + dy, dx:]
            for x in range(len(row)):
                row[x] += others[x] - centres[x] <= tolerance
    return counts
