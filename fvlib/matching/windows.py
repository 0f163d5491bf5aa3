"""Sliding a window of one code over another, on packed bits (Qin et al. 2013, eqs. 12-15).

A column of a code is packed into 64-bit words, so one exclusive-or and one bit count compare up to 64 pixels.
A code of eight values has three planes of bits, and two pixels differ where any plane does.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from fvlib.arrays import FloatArray, IntArray, Shape
from fvlib.compute.kernels import kernel

LEAST_COVER = 0.25  # of the probe's window, which must lie inside both images for a shift to count


def pack(codes: IntArray, planes: int) -> IntArray:
    """(codes, rows, columns) as (codes, planes, words, columns), with a spare word under each column."""
    count, rows, columns = codes.shape
    octets = np.zeros((count, planes, columns, 8 * (rows // 64 + 2)), np.uint8)
    for plane in range(planes):
        packed = np.packbits(codes & (1 << plane), axis=1, bitorder="little")
        octets[:, plane, :, : packed.shape[1]] = packed.transpose(0, 2, 1)
    return np.ascontiguousarray(octets.view("<u8").transpose(0, 1, 3, 2))


@kernel()
def window_distances(
    gallery: IntArray,
    probes: IntArray,
    rows: int,
    pairs: IntArray,
    counts: IntArray,
    centres: IntArray,
    window: Shape,
    max_shift: Shape,
) -> FloatArray:
    """For each pair of packed codes, the mean over its centres of the least share of differing pixels.

    `counts` and `centres` are a `Pairing`'s. The result is NaN where no window lies enough inside the codes.
    """
    distances = np.full(len(pairs), np.nan)
    cuts = np.empty((2, gallery.shape[1], gallery.shape[3]), np.uint64)
    differing = np.empty(2 * max_shift[1] + 1, np.int64)
    for n, (g, p) in enumerate(pairs):
        total, used, least = 0.0, 0, np.inf
        for k in range(counts[n]):
            # SIFT often puts two keypoints, of different angles, at one place.
            if k == 0 or (centres[n, k] != centres[n, k - 1]).any():
                least = _least_share(
                    gallery[g], probes[p], rows, centres[n, k], window, max_shift, cuts[0], cuts[1], differing
                )
            if least < np.inf:
                total, used = total + least, used + 1
        if used:
            distances[n] = total / used
    return distances


@kernel()
def _least_share(
    a: IntArray,
    b: IntArray,
    rows: int,
    centres: IntArray,
    window: Shape,
    max_shift: Shape,
    a_cut: IntArray,
    b_cut: IntArray,
    differing: IntArray,
) -> float:
    """Eq. 13, averaged over the positions that lie inside both codes."""
    (height, width), (max_dy, max_dx), columns = window, max_shift, a.shape[2]
    a_top, a_left = centres[0] - height // 2, centres[1] - width // 2
    b_top, b_left = centres[2] - height // 2, centres[3] - width // 2
    least = np.inf
    for dy in range(-max_dy, max_dy + 1):
        top, bottom = _overlap(a_top + dy, b_top, height, rows)
        differing[:] = 0
        for y in range(top, bottom, 64):
            _cut(a, a_top + dy + y, min(64, bottom - y), a_left - max_dx, a_left + width + max_dx, a_cut)
            _cut(b, b_top + y, min(64, bottom - y), b_left, b_left + width, b_cut)
            for dx in range(-max_dx, max_dx + 1):
                left, right = _overlap(a_left + dx, b_left, width, columns)
                differing[max_dx + dx] += _count(
                    a_cut, a_left + dx + left, b_cut, b_left + left, right - left
                )
        for dx in range(-max_dx, max_dx + 1):
            left, right = _overlap(a_left + dx, b_left, width, columns)
            area = (bottom - top) * (right - left)
            if area >= LEAST_COVER * height * width:
                least = min(least, differing[max_dx + dx] / area)
    return least


@kernel(inline="always")
def _overlap(a_start: int, b_start: int, length: int, size: int) -> tuple[int, int]:
    """The part of range(length) that lies inside range(size) from both starts."""
    first = max(0, -a_start, -b_start)
    return first, max(first, min(length, size - a_start, size - b_start))


# Indices below are unsigned, which spares numba's check for negative ones and lets the loops vectorise.
@kernel(inline="always")
def _cut(code: IntArray, top: int, height: int, left: int, right: int, cut: IntArray) -> None:
    """Bring `height` rows from `top` down into one word a column."""
    word, bit = np.uint64(top // 64), np.uint64(top % 64)
    keep, one = ~np.uint64(0) >> np.uint64(64 - height), np.uint64(1)
    for plane in range(len(code)):
        for x in range(np.uint64(max(left, 0)), np.uint64(max(0, min(right, code.shape[2])))):
            below = code[plane, word + one, x] << one << (np.uint64(63) - bit)  # a shift by 64 is undefined
            cut[plane, x] = (code[plane, word, x] >> bit | below) & keep


def _bit_count(_: Any, word: Any) -> Any:
    """The number of set bits. LLVM picks the processor's own instruction, on Arm too."""
    return numba.int64(numba.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


_ones: Any = intrinsic(_bit_count)


@kernel(inline="always")
def _count(a: IntArray, a_left: int, b: IntArray, b_left: int, width: int) -> int:
    total, i, j = 0, np.uint64(a_left), np.uint64(b_left)
    if len(a) == 1:
        for x in range(np.uint64(width)):
            total += _ones(a[0, i + x] ^ b[0, j + x])
    else:
        for x in range(np.uint64(width)):
            total += _ones(a[0, i + x] ^ b[0, j + x] | a[1, i + x] ^ b[1, j + x] | a[2, i + x] ^ b[2, j + x])
    return total
