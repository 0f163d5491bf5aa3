"""Exact cross-correlation of all pairs of small integer images over a window of shifts.

A correlation is the inverse Fourier transform of a product of spectra. Only the shifts inside the window
are wanted, so the inverse is two matrix products, which BLAS runs near the processor's peak. Splitting it
into parts that are even and odd in each axis yields the shifts (±dy, ±dx) together, at a third of the cost.
Correlations are integers and the rounding error is far below ½, so rounding makes them exact.
"""

from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape, as_binary, as_stacks
from fvlib.compute.kernels import kernel
from fvlib.compute.threads import spans, thread_count, thread_map
from fvlib.errors import InputError

TILE_PIXELS = 1_500_000  # of each stack in a tile: bounds the spectra that a thread holds
SINGLE_PRECISION_PIXELS = 100_000  # up to here, float32 errs by less than 0.1
PROBES_AT_ONCE = 16  # enough for BLAS to reach its speed, and few enough to stay in the processor's cache


def checked_stacks(
    gallery: ArrayLike, probes: ArrayLike, max_shift: Shape, sides: int
) -> tuple[BoolArray, BoolArray, tuple]:
    """`as_stacks` of booleans, once it is clear that losing `max_shift` on `sides` sides leaves pixels."""
    first, second, as_given = as_stacks(as_binary(gallery, "gallery"), as_binary(probes, "probes"), 2)
    if first.ndim != 3 or first.shape[1:] != second.shape[1:]:
        raise InputError(
            "gallery and probes must be codes (rows, columns) or stacks of them, all of one code size; "
            f"got {first.shape} and {second.shape}"
        )
    check_shift(max_shift, first.shape[1:], sides)
    return first, second, as_given


def check_shift(max_shift: Shape, shape: Shape, sides: int) -> None:
    """Raise unless a code of `shape` keeps some pixels after losing `max_shift` on `sides` sides."""
    limits = [(size - 1) // sides for size in shape]
    if np.shape(max_shift) != (2,) or not all(
        isinstance(shift, Integral) and 0 <= shift <= limit
        for shift, limit in zip(max_shift, limits, strict=True)
    ):
        raise InputError(
            f"max_shift {max_shift} does not fit codes of {shape[0]} × {shape[1]}; "
            f"give whole numbers of rows (0-{limits[0]}) and columns (0-{limits[1]})"
        )


def all_pairs(
    tile_distances: Callable[[BoolArray, BoolArray], FloatArray],
    gallery: BoolArray,
    probes: BoolArray,
    device: str,
) -> FloatArray:
    """The (gallery, probes) matrix, computed tile by tile on every core."""
    side = max(1, min(256, TILE_PIXELS // (gallery.shape[1] * gallery.shape[2])))
    threads = thread_count() if len(gallery) * len(probes) > 64 and not device else 1
    row_pieces, column_pieces = (threads, 1) if len(gallery) >= len(probes) else (1, threads)
    tiles = [
        (rows, columns)
        for rows in spans(len(gallery), side, row_pieces)
        for columns in spans(len(probes), side, column_pieces)
    ]
    distances = np.empty((len(gallery), len(probes)))
    results = thread_map(lambda tile: tile_distances(gallery[tile[0]], probes[tile[1]]), tiles, "matching")
    for tile, result in zip(tiles, results, strict=True):
        distances[tile] = result
    return distances


def best_shifts(
    gallery: NDArray, probes: NDArray, period: Shape, weights: FloatArray, device: str = ""
) -> tuple[IntArray, IntArray]:
    """For each pair, the shift that maximises `weights` × correlation, and the correlation there.

    The correlation at (dy, dx) is Σ gallery(y, x) · probe(y + dy, x + dx).

    Parameters
    ----------
    gallery, probes : stacks with values in {−1, 0, 1}
    period : size to pad both to, large enough that no wanted shift wraps round
    weights : (2·max_dy + 1, 2·max_dx + 1), with no shift at the centre
    device : torch's, to do the work in place of this file's kernels

    Returns
    -------
    Flat indices into `weights` (the first, on a tie) and correlations, both (gallery, probes).
    """
    dtype = np.float32 if period[0] * period[1] <= SINGLE_PRECISION_PIXELS else np.float64
    if device:
        from fvlib.matching.on_device import device_shifts  # which imports torch

        return device_shifts(gallery.astype(dtype), probes.astype(dtype), period, weights, device)
    along_y = _inverse_basis(period[0], weights.shape[0] // 2, dtype).transpose(0, 2, 1).copy()
    along_x = _inverse_basis(period[1], weights.shape[1] // 2, dtype)
    first, second = (_spectra(stack.astype(dtype), period) for stack in (gallery, probes))
    return _search(first, second, along_y, along_x, weights)


@lru_cache(maxsize=32)
def _inverse_basis(period: int, max_shift: int, dtype: type) -> FloatArray:
    """Cosines and sines, (2, frequencies, shifts), that invert a half spectrum at shifts 0…max_shift."""
    frequency = np.arange(period // 2 + 1)[:, None]
    angle = 2 * np.pi * frequency * np.arange(max_shift + 1) / period
    copies = np.where(2 * frequency % period == 0, 1, 2)  # the others stand for their mirror image too
    return (np.stack([np.cos(angle), np.sin(angle)]) * copies / period).astype(dtype)


def _spectra(images: FloatArray, period: Shape) -> FloatArray:
    """Real and imaginary parts at frequencies (u, v) and (−u, v), as (images, u, 4, v)."""
    spectrum = scipy.fft.rfft2(images, period)
    half = np.arange(period[0] // 2 + 1)
    up, down = spectrum[:, half], spectrum[:, -half]
    return np.ascontiguousarray(np.stack([up.real, up.imag, down.real, down.imag], axis=2))


@kernel()
def _search(
    gallery: FloatArray, probes: FloatArray, along_y: FloatArray, along_x: FloatArray, weights: FloatArray
) -> tuple[IntArray, IntArray]:
    _, height, _, width = gallery.shape
    rows, columns = along_y.shape[1], along_x.shape[2]
    where = np.empty((len(gallery), len(probes)), np.int64)
    peak = np.empty_like(where)
    correlation = np.empty(weights.shape, gallery.dtype)
    column_best = np.empty(weights.shape[1])
    for start in range(0, len(probes), PROBES_AT_ONCE):
        count = min(PROBES_AT_ONCE, len(probes) - start)
        product = np.empty((4, height, count * width), gallery.dtype)
        half_way = np.empty((rows, count * width), gallery.dtype)
        parts = np.empty((4, rows * count, columns), gallery.dtype)
        for g in range(len(gallery)):
            for p in range(count):
                _multiply(gallery[g], probes[start + p], product, p * width)
            for part in range(4):
                np.dot(along_y[part // 2], product[part], half_way)
                np.dot(half_way.reshape(rows * count, width), along_x[part % 2], parts[part])
            for p in range(count):
                _unfold(parts, p, count, correlation)
                y, x = _weighted_argmax(correlation, weights, column_best)
                where[g, start + p] = y * weights.shape[1] + x
                peak[g, start + p] = correlation[y, x]
    return where, peak


@kernel(fastmath=True)
def _multiply(a: FloatArray, b: FloatArray, product: FloatArray, offset: int) -> None:
    """Twice the cos·cos, cos·sin, sin·cos and sin·sin coefficients of conj(a)·b."""
    width = a.shape[2]
    for u in range(len(a)):
        cos_cos, cos_sin = product[0, u, offset:], product[1, u, offset:]
        sin_cos, sin_sin = product[2, u, offset:], product[3, u, offset:]
        for v in range(width):
            up = a[u, 0, v] * b[u, 0, v] + a[u, 1, v] * b[u, 1, v]
            down = a[u, 2, v] * b[u, 2, v] + a[u, 3, v] * b[u, 3, v]
            cos_cos[v], sin_sin[v] = up + down, down - up
        for v in range(width):
            up = a[u, 1, v] * b[u, 0, v] - a[u, 0, v] * b[u, 1, v]
            down = a[u, 3, v] * b[u, 2, v] - a[u, 2, v] * b[u, 3, v]
            cos_sin[v], sin_cos[v] = up + down, up - down


@kernel(fastmath=True)
def _unfold(parts: FloatArray, probe: int, count: int, correlation: FloatArray) -> None:
    """Add the even and odd parts, with their signs, into the four quadrants of shifts."""
    max_dy, max_dx = correlation.shape[0] // 2, correlation.shape[1] // 2
    half = np.float32(0.5)
    for dy in range(-max_dy, max_dy + 1):
        row, sign = abs(dy) * count + probe, np.float32(np.sign(dy))
        cos_cos, cos_sin, sin_cos, sin_sin = parts[0, row], parts[1, row], parts[2, row], parts[3, row]
        left, right = correlation[max_dy + dy], correlation[max_dy + dy, max_dx:]
        for dx in range(max_dx + 1):
            even, odd = cos_cos[dx] + sign * sin_cos[dx], cos_sin[dx] + sign * sin_sin[dx]
            right[dx] = np.rint(half * (even + odd))
            left[np.uint64(max_dx - dx)] = np.rint(half * (even - odd))  # unsigned: no wrap-round check


@kernel()
def _weighted_argmax(values: FloatArray, weights: FloatArray, column_best: FloatArray) -> tuple[int, int]:
    """First maximum in raster order. Column maxima come first, because that loop vectorises."""
    rows, columns = values.shape
    column_best[:] = -np.inf
    for y in range(rows):
        for x in range(columns):
            value = values[y, x] * weights[y, x]
            column_best[x] = value if value > column_best[x] else column_best[x]
    best, best_y, best_x = column_best.max(), rows, 0
    for x in range(columns):
        if column_best[x] == best:
            for y in range(best_y):
                if values[y, x] * weights[y, x] == best:
                    best_y, best_x = y, x
                    break
    return best_y, best_x
