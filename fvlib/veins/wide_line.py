"""The wide line detector (Huang et al. 2010)."""

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, disc
from fvlib.compute.kernels import kernel
from fvlib.veins.filters import Detection, mirrored, smooth

ROUNDING = 1e-6  # float32 grey values one level apart differ by 1/255 only to within this


def wide_line(
    images: FloatArray, masks: BoolArray, radius: float, smoothing: float, tolerance: float
) -> Detection:
    """Pixels for which at most half of the surrounding disc is as dark, to within `tolerance`."""
    border, around = int(radius), np.argwhere(disc(radius))
    padded, as_dark = mirrored(smooth(images, smoothing), border), np.zeros(images.shape, np.int64)
    _count_as_dark(as_dark, padded, around, border, tolerance + ROUNDING)
    return 1 - as_dark / len(around), as_dark <= (len(around) + 1) // 2


@kernel()
def _count_as_dark(
    counts: IntArray, padded: FloatArray, around: IntArray, border: int, tolerance: float
) -> None:
    for n in range(len(counts)):
        for y in range(counts.shape[1]):
            row, centres = counts[n, y], padded[n, y + border, border:]
            for k in range(len(around)):
                others = padded[n, y + around[k, 0], around[k, 1] :]
                for x in range(len(row)):
                    row[x] += others[x] - centres[x] <= tolerance
