"""Templates at other scales, for fingers that lie nearer to the camera or further from it."""

from collections.abc import Sequence

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel

Stretch = tuple[float, float]  # across the finger, and along it
# A region is as wide as its finger, so the scale across changes only when an edge leaves the frame.
_GROWING = ((1.14, 1.0), (1.0, 1.12), (1.0, 1.25), (1.14, 1.25), (1.07, 1.4))
STRETCHES = ((1.0, 1.0), *_GROWING, *((1 / across, 1 / along) for across, along in _GROWING))
STRETCH_COST = 0.15  # of a perfect score, times the logarithms of both factors
PARTS = 16  # of a pixel, to which places are rounded


def stretch_costs(stretches: Sequence[Stretch]) -> FloatArray:
    return STRETCH_COST * abs(np.log(stretches)).sum(axis=1)


def stretched(template: IntArray, stretches: Sequence[Stretch], margins: tuple[int, int]) -> IntArray:
    """A copy for each stretch about the middle, of the same energy, with `margins` more rows and columns."""
    places = []
    for size, margin, factors in zip(template.shape, margins, np.transpose(stretches), strict=False):
        from_middle = np.arange(-margin, size + margin) - (size - 1) / 2
        places.append(np.rint(PARTS * (from_middle / factors[:, None] + (size + 1) / 2)).astype(np.int64))
    framed = np.zeros(np.add(template.shape, (2, 2, 0)), np.int32)
    framed[1:-1, 1:-1] = template
    return _resampled(framed, *places)


@kernel()
def _resampled(framed: IntArray, rows: IntArray, columns: IntArray) -> IntArray:
    """Bilinear, in whole numbers. The frame of zeros lets the template fade out at its border."""
    height, width, channels = framed.shape
    lines = framed.reshape(height, -1)
    copies = np.zeros((len(rows), rows.shape[1], columns.shape[1], channels), np.int16)
    moved, line = np.empty(copies.shape[1:], np.int32), np.empty(width * channels, np.int32)
    wanted = PARTS**4 * _energy(framed)
    for n in range(len(rows)):
        moved[:] = 0
        for i in range(rows.shape[1]):
            y, down = divmod(rows[n, i], PARTS)
            if not 0 <= y < height - 1:
                continue
            for k in range(np.uint64(len(line))):
                line[k] = (PARTS - down) * lines[y, k] + down * lines[y + 1, k]
            for j in range(columns.shape[1]):
                x, right = divmod(columns[n, j], PARTS)
                if 0 <= x < width - 1:
                    left, after = np.uint64(x * channels), np.uint64((x + 1) * channels)
                    for c in range(np.uint64(channels)):
                        moved[i, j, c] = (PARTS - right) * line[left + c] + right * line[after + c]
        gain, copy = np.sqrt(wanted / max(_energy(moved), np.int64(1))) / PARTS**2, copies[n].ravel()
        for k, value in enumerate(moved.ravel()):
            copy[k] = np.int32(np.rint(gain * value))
    return copies


@kernel()
def _energy(values: IntArray) -> np.int64:
    total = np.int64(0)
    for value in values.ravel():
        total += np.int64(value) * np.int64(value)
    return total
