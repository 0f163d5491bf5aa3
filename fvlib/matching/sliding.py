"""Correlations as sums of shifted copies: one copy of the other code for each vein pixel.

The copies are bytes, so the processor adds dozens in one instruction. This beats the Fourier transform where
the window of shifts is small, as Miura's is, and where codes change by a few pixels at a time.
"""

import numpy as np
from numpy.typing import NDArray

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.kernels import kernel

PROBES_AT_ONCE = 32
BATCH = 120  # copies of −1, 0 or 1 whose sum fits in a byte


def best_windows(templates: BoolArray, probes: BoolArray) -> tuple[IntArray, IntArray]:
    """For each pair, the window of the probe that shares most vein pixels with the smaller template.

    Returns its number in raster order (the first, on a tie) and that count, both (templates, probes).
    """
    (count, rows, columns), (height, width) = probes.shape, templates.shape[1:]
    widened = np.zeros((len(templates), height, columns), bool)
    widened[:, :, :width] = templates
    pixels, ends = _vein_pixels(widened.reshape(len(templates), -1))
    where, shared = np.empty((2, len(templates), count), np.int64)
    for start in range(0, count, PROBES_AT_ONCE):
        some = np.s_[start : start + PROBES_AT_ONCE]
        # With the probes along the last axis, a row of windows is one run of bytes for all of them.
        source = np.ascontiguousarray(probes[some].transpose(1, 2, 0), np.int8)
        where[:, some], shared[:, some] = _best_windows(
            pixels, ends, source, rows - height + 1, columns - width + 1
        )
    return where, shared


def distances_at_thresholds(
    template: IntArray, probes: IntArray, thresholds: IntArray, max_shift: Shape
) -> FloatArray:
    """Eq. 17 between `template > T` and each `probe > T`, as (probes, thresholds). The thresholds descend.

    Lowering T turns a few pixels to vein, and only their part of the count at each shift is renewed.
    The counts are exact, and their shares have single precision.
    """
    (rows, columns), (max_dy, max_dx) = template.shape, max_shift
    stride = columns + max_dx
    margin = max_dy * stride + max_dx
    # Both codes lie in one array with zeros round them, the template turned by a half.
    places = (np.arange(rows)[:, None] * stride + np.arange(columns)).ravel()
    probe_at, template_at = margin + places, 2 * (margin + places[-1]) + 1 - places
    blank = np.zeros(template_at[0] + margin + 1, np.int8)
    blank[probe_at] = blank[template_at] = 1
    dy, dx = np.ogrid[-max_dy : max_dy + 1, -max_dx : max_dx + 1]
    weights = np.full(2 * margin + 1, np.inf, np.float32)  # between the rows of shifts lie unwanted ones
    weights[margin + dy * stride + dx] = 1 / ((rows - abs(dy)) * (columns - abs(dx)))
    steps = len(thresholds) - np.searchsorted(thresholds[::-1], np.arange(256))  # at which a level turns
    counts = np.zeros(2 * margin + 1, np.int16 if template.size < 2**15 else np.int32)
    distances = np.empty((len(probes), len(thresholds)))
    # The template's first code, against an empty probe, is where every probe starts.
    pixels, ends = _by_step(steps[template.ravel()], len(thresholds))
    scratch, at_first = np.zeros(len(counts), np.int8), pixels[: ends[1]]
    _add_copies(counts, scratch, blank, (probe_at[at_first] - margin).astype(np.uint64))
    blank[template_at[at_first]], ends[0] = -1, ends[1]
    for probe, row in zip(probes, distances, strict=True):
        turning = (pixels, ends), _by_step(steps[probe.ravel()], len(thresholds))
        _sweep(turning, (template_at, probe_at), blank.copy(), counts.copy(), weights, row)
    return distances


@kernel()
def _add_copies(total: NDArray, scratch: NDArray, source: NDArray, starts: NDArray) -> None:
    """Add source[start : start + len(total)] for each start. `scratch` is zeros, before and after."""
    size = np.uint64(len(total))  # unsigned indices spare a wrap-round check
    for first in range(0, len(starts), BATCH):
        k, last = first, min(first + BATCH, len(starts))
        while k + 8 <= last:
            a, b, c, d = starts[k], starts[k + 1], starts[k + 2], starts[k + 3]
            e, f, g, h = starts[k + 4], starts[k + 5], starts[k + 6], starts[k + 7]
            for i in range(size):
                scratch[i] += (source[a + i] + source[b + i] + source[c + i] + source[d + i]) + (
                    source[e + i] + source[f + i] + source[g + i] + source[h + i]
                )
            k += 8
        while k + 3 <= last:
            a, b, c = starts[k], starts[k + 1], starts[k + 2]
            for i in range(size):
                scratch[i] += source[a + i] + source[b + i] + source[c + i]
            k += 3
        for a in starts[k:last]:
            for i in range(size):
                scratch[i] += source[a + i]
        for i in range(size):
            total[i] += scratch[i]
            scratch[i] = 0


def _vein_pixels(codes: BoolArray) -> tuple[IntArray, IntArray]:
    """All the flat codes' vein pixels in one list, and where each code's begin and end."""
    found = np.flatnonzero(codes)
    ends = np.searchsorted(found, np.arange(len(codes) + 1) * codes.shape[1])
    return (found % codes.shape[1]).astype(np.uint64), ends


@kernel()
def _best_windows(
    pixels: IntArray, ends: IntArray, probes: IntArray, down: int, across: int
) -> tuple[IntArray, IntArray]:
    _, columns, count = probes.shape
    source = probes.reshape(-1)
    where, shared = np.zeros((len(ends) - 1, count), np.int32), np.zeros((len(ends) - 1, count), np.int32)
    total, scratch = np.empty(across * count, np.int32), np.zeros(across * count, np.int8)
    sums = total.reshape(across, count)
    for g in range(len(ends) - 1):
        starts = pixels[ends[g] : ends[g + 1]] * np.uint64(count)
        place, most = where[g], shared[g]
        for y in range(down):
            total[:] = 0
            _add_copies(total, scratch, source[y * columns * count :], starts)
            for x in range(across):
                number = np.int32(y * across + x)
                for p in range(count):
                    here, before, at = sums[x, p], most[p], place[p]
                    place[p], most[p] = number if here > before else at, max(here, before)
    return where, shared


@kernel()
def _by_step(steps: IntArray, count: int) -> tuple[IntArray, IntArray]:
    """A counting sort: the pixels in the order of their steps, and where each step's begin and end."""
    ends = np.zeros(count + 2, np.int64)
    for step in steps:
        ends[step + 1] += 1
    ends = np.cumsum(ends)
    free, pixels = ends.copy(), np.empty(len(steps), np.int64)
    for pixel, step in enumerate(steps):
        pixels[free[step]] = pixel
        free[step] += 1
    return pixels, ends


@kernel()
def _sweep(
    turning: tuple,
    places: tuple,
    source: IntArray,
    counts: IntArray,
    weights: FloatArray,
    distances: FloatArray,
) -> None:
    """`source` is 1 on background and −1 on vein, which is how a new vein pixel opposite moves the count."""
    (first, first_ends), (second, second_ends) = turning
    (template_at, probe_at), margin = places, len(counts) // 2
    scratch, starts = np.zeros(len(counts), np.int8), np.empty(2 * len(first), np.uint64)
    for step in range(len(distances)):
        in_template = first[first_ends[step] : first_ends[step + 1]]
        in_probe = second[second_ends[step] : second_ends[step + 1]]
        for k, pixel in enumerate(in_template):
            source[template_at[pixel]], starts[k] = -1, probe_at[pixel] - margin
        for k, pixel in enumerate(in_probe):
            starts[len(in_template) + k] = template_at[pixel] - margin
        _add_copies(counts, scratch, source, starts[: len(in_template) + len(in_probe)])
        for pixel in in_probe:  # only now: a pair of pixels that turn together must count once
            source[probe_at[pixel]] = -1
        distances[step] = _least_share(counts, weights)


@kernel()
def _least_share(counts: IntArray, weights: FloatArray) -> float:
    """Shares are compared by their bits, which keep their order and, unlike floats, vectorise here."""
    last, least = np.uint64(len(counts) - 1), np.uint32(2**32 - 1)
    for i in range(np.uint64(len(counts) // 2 + 1)):
        a, b = counts[i], counts[last - i]  # opposite shifts have overlaps of one size
        bits = np.float32(np.float32(a if a < b else b) * weights[i]).view(np.uint32)
        least = bits if bits < least else least
    return np.uint32(least).view(np.float32)  # type: ignore[return-value]
