"""Templates at other scales, for fingers that lie nearer to the camera or further from it."""

import math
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
    rows, columns = places
    copies = np.empty((len(stretches), rows.shape[1], columns.shape[1], template.shape[2]), np.int16)
    lines, line = framed.reshape(len(framed), -1), np.empty(framed[0].size, np.int32)
    wanted = PARTS**4 * _energy(framed.ravel())
    for copy, its_rows, its_columns in zip(copies, rows, columns, strict=True):
        moved = np.zeros(copy.shape, np.int32)
        _resample(moved, lines, its_rows, its_columns, line)
        gain = math.sqrt(wanted / max(_energy(moved.ravel()), 1)) / PARTS**2
        np.rint(gain * moved, out=copy, casting="unsafe")
    return copies


@kernel()
def _resample(moved: IntArray, lines: IntArray, rows: IntArray, columns: IntArray, line: IntArray) -> None:
    """Bilinear, in whole numbers. The frame of zeros lets the template fade out at its border."""
    channels = moved.shape[2]
    for i in range(len(rows)):
        y, down = rows[i] // PARTS, rows[i] % PARTS
        if not 0 <= y < len(lines) - 1:
            continue
        for k in range(np.uint64(len(line))):
            line[k] = (PARTS - down) * lines[y, k] + down * lines[y + 1, k]
        for j in range(len(columns)):
            x, right = columns[j] // PARTS, columns[j] % PARTS
            if 0 < (x + 1) * channels < len(line):
                left, after = np.uint64(x * channels), np.uint64((x + 1) * channels)
                for c in range(np.uint64(channels)):
                    moved[i, j, c] = (PARTS - right) * line[left + c] + right * line[after + c]


@kernel()
def _energy(values: IntArray) -> int:
    total = 0
    for i in range(np.uint64(len(values))):
        total += values[i] * values[i]
    return total
