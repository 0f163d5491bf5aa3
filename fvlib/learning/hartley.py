"""The second convolution as a product of spectra, which takes under a third of the multiplications.

On maps of 6 × 6, a 5 × 5 convolution equals a circular one of period 8. Hartley's transform is real, and
under it a convolution mixes each frequency only with its opposite. So the frequencies are listed in pairs.
Four are their own opposites, and share two pairs without mixing.
"""

import numpy as np

from fvlib.arrays import FloatArray, IntArray

PERIOD = 8


def grid(side: int) -> IntArray:
    """(y, x) of each place of a square, row by row."""
    return np.indices((side, side)).reshape(2, -1).T


def _paired_frequencies() -> IntArray:
    own, opposite = np.arange(PERIOD**2), -grid(PERIOD) % PERIOD @ [PERIOD, 1]
    order = np.r_[own[own == opposite], np.stack([own, opposite], axis=1)[own < opposite].ravel()]
    return grid(PERIOD)[order]


def _waves(products: IntArray) -> tuple[FloatArray, FloatArray]:
    angles = 2 * np.pi / PERIOD * products
    return np.cos(angles).round(12), np.sin(angles).round(12)  # so that zeros are exact


def transform(places: IntArray) -> tuple[FloatArray, FloatArray]:
    """Two sparse matrices: from a map at these places down its columns, and then along its rows.

    It rests on cas(a + b) = cas a · cos b + cas(−a) · sin b, where cas is cos + sin. The inverse is the
    transpose, over PERIOD².
    """
    (y, x), side = places.T, places.max() + 1
    rows, columns = np.indices((PERIOD, side)).reshape(2, -1)
    down = np.add(*_waves(np.outer(rows, y))) * (columns[:, None] == x)
    u, v = _paired_frequencies().T[:, :, None]
    cos, sin = _waves(v * columns)
    return down, cos * (rows == u) + sin * (rows == -u % PERIOD)


def to_blocks(size: int) -> FloatArray:
    """From a kernel of size × size to the 2 × 2 block that acts on each pair: (pairs × out × in, taps)."""
    waves = _waves(_paired_frequencies() @ (grid(size) - size // 2).T)
    cos, sin = (part.reshape(-1, 2, size**2) for part in waves)
    return np.stack([cos[:, 0], -sin[:, 0], -sin[:, 1], cos[:, 1]], axis=1).reshape(-1, size**2)
