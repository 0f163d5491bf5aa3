"""The coarse search: at which stretch and shift a probe lies best on each gallery template.

A coarse template has every second row, and along the finger only its lowest frequencies. There a correlation
is a product, so two matrix products try every pose. All values are whole numbers, small enough for float32 to
sum exactly, so a pose depends on its two templates alone.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fvlib.arrays import FloatArray, IntArray, Shape
from fvlib.compute.kernels import kernel

SHORTEST_WAVE = 6.5  # columns of a template
UNIT = 64  # of the rounded sines
NORM = 300  # of a coarse template, so that UNIT × NORM² < 2²⁴
OVERLAP = 0.35  # 1 would make up for all that a shift across the finger leaves out
TAKEN = -(2**30)  # lower than any score


class CoarseProbe:
    """A probe's `stretched` copies, with their costs, at every second shift up to `steps` either way."""

    def __init__(self, copies: IntArray, costs: FloatArray, shape: Shape, steps: Shape) -> None:
        down, along = steps[0] // 2, steps[1] // 2
        unused = (copies.shape[1] - shape[0]) // 2 - 2 * down
        spectra = coarse_templates(copies[:, unused : copies.shape[1] - unused], shape[1])
        waves, rows = len(spectra), shape[0] // 2
        lines = spectra.reshape(waves, len(copies), 2, -1)
        cos, sin = sliding_window_view(lines, 3 * rows, axis=3)[:, :, :, ::3].transpose(2, 0, 1, 3, 4)
        # The two parts of a complex product with the gallery's cos and sin.
        parts = np.empty((waves, 2, *cos.shape[1:3], 2, 3 * rows), np.float32)
        parts[:, 0, :, :, 0], parts[:, 0, :, :, 1] = cos, sin
        parts[:, 1, :, :, 0], parts[:, 1, :, :, 1] = sin, -cos
        self.spectra = parts.reshape(waves, 2, -1, 6 * rows).swapaxes(2, 3)
        self.inverse = _waves(shape[1], 2 * along + 1, 2)
        self.costs = np.rint(costs * UNIT * NORM**2).astype(np.float32)
        self.reach = np.array([0, down, along])
        self.gains = overlap_gains(2 * np.arange(-down, down + 1), shape[0]).astype(np.float32)

    def poses(self, gallery: FloatArray, count: int) -> tuple[IntArray, FloatArray]:
        """The best few for each of `coarse_templates`, and the first one's correlation.

        They are (gallery, count, 3): a stretch's index, and a shift in rows and in columns.
        """
        products = gallery[:, None] @ self.spectra
        scores = products.reshape(len(self.inverse), -1).T @ self.inverse
        scores = scores.reshape(gallery.shape[1], len(self.costs), len(self.gains), -1)
        poses, highest = np.empty((len(scores), count, 3), np.int64), np.empty(len(scores))
        by_row = np.empty(len(self.costs) * len(self.gains), np.float32)
        _fill_poses(poses, highest, scores, self.gains, self.costs, by_row)
        return (poses - self.reach) * [1, 2, 2], highest / (UNIT * NORM**2)


def overlap_gains(down: IntArray, rows: int) -> FloatArray:
    """A rolled finger has fewer rows to compare. Making up for all would let strangers win by chance."""
    return (1 - abs(down) / rows).clip(0.4) ** -OVERLAP


def coarse_templates(templates: IntArray, columns: int) -> FloatArray:
    """(frequencies, templates, cos and sin × rows × 3). `columns` is their number before any padding."""
    waves = _waves(columns, templates.shape[2])
    count, rows, width, channels = templates.shape
    lines = np.zeros((count, rows // 2, 3, width), np.float32)
    runs = np.ascontiguousarray(templates, np.int16).reshape(count, rows, width * channels)
    _add_halved(lines, runs, np.empty(width * channels, np.float32))
    coarse = np.empty((len(waves) // 2, count, 6 * (rows // 2)), np.float32)
    _fill_normalised(coarse, (lines.reshape(-1, width) @ waves.T).reshape(count, -1, len(waves)))
    return coarse


@kernel()
def _fill_poses(
    poses: IntArray,
    highest: FloatArray,
    scores: FloatArray,
    gains: FloatArray,
    costs: FloatArray,
    by_row: FloatArray,
) -> None:
    """From `scores` of (gallery, stretches, shifts across, shifts along), which it overwrites."""
    templates, stretches, rows, columns = scores.shape
    for n in range(templates):
        for s in range(stretches):
            for y in range(rows):
                by_row[s * rows + y] = _greatest(scores[n, s, y]) * gains[y] - costs[s]
        highest[n] = by_row[_argmax(by_row)]
        for rank in range(poses.shape[1]):
            best = _argmax(by_row)
            stretch, down = best // rows, best % rows
            along = _argmax(scores[n, stretch, down])
            poses[n, rank, 0], poses[n, rank, 1], poses[n, rank, 2] = stretch, down, along
            # The fine search reaches a pose's neighbours anyway.
            for y in range(max(down - 1, 0), min(down + 2, rows)):
                for x in range(max(along - 1, 0), min(along + 2, columns)):
                    scores[n, stretch, y, x] = TAKEN
                by_row[stretch * rows + y] = _greatest(scores[n, stretch, y]) * gains[y] - costs[stretch]


@kernel(forceinline=True)
def _argmax(values: FloatArray) -> int:
    best, greatest = 0, values[0]
    for i in range(len(values)):
        if values[i] > greatest:
            best, greatest = i, values[i]
    return best


@kernel(forceinline=True)
def _greatest(values: FloatArray) -> np.float32:
    greatest = np.int32(values[0])  # as whole numbers, the loop has no NaN to mind
    for i in range(np.uint64(len(values))):
        greatest = max(greatest, np.int32(values[i]))
    return np.float32(greatest)


@kernel()
def _add_halved(lines: FloatArray, runs: IntArray, both: FloatArray) -> None:
    """Pairs of rows and all scales summed, into (templates, rows / 2, 3, columns)."""
    count, rows, _, columns = lines.shape
    channels = np.uint64(len(both) // columns)
    for n in range(count):
        for y in range(rows):
            for i in range(np.uint64(len(both))):
                both[i] = np.int32(runs[n, 2 * y, i] + runs[n, 2 * y + 1, i])
            for first in range(np.uint64(0), channels, np.uint64(3)):
                for x in range(np.uint64(columns)):
                    for c in range(np.uint64(3)):
                        lines[n, y, c, x] += both[x * channels + first + c]


@kernel()
def _fill_normalised(coarse: FloatArray, spectra: FloatArray) -> None:
    """From (templates, lines, frequencies × cos and sin)."""
    count, lines, parts = spectra.shape
    for n in range(count):
        energy = np.int64(1)
        for line in range(lines):
            for part in range(np.uint64(parts)):
                value = np.int64(spectra[n, line, part])
                energy += value * value
        gain = np.float32(NORM / np.sqrt(energy))
        for wave in range(parts // 2):
            for line in range(lines):
                coarse[wave, n, line] = np.rint(spectra[n, line, 2 * wave] * gain)
                coarse[wave, n, lines + line] = np.rint(spectra[n, line, 2 * wave + 1] * gain)


@lru_cache(maxsize=64)
def _waves(columns: int, count: int, spacing: int = 1) -> FloatArray:
    """(frequencies × cos and sin, places about the middle). The period leaves room to shift."""
    period = 1.5 * columns
    frequencies = np.arange(0.5, max(1, period / SHORTEST_WAVE)) / period
    angles = 2 * np.pi * np.outer(frequencies, spacing * (np.arange(count) - (count - 1) / 2))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, count)
    return np.rint(UNIT * waves).astype(np.float32)
