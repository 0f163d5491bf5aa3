"""Pairing two images' SIFT keypoints, and the SIFT distance (Qin et al. 2013, eqs. 5 and 7-9)."""

from dataclasses import dataclass

import numpy as np

from fvlib.arrays import FloatArray, IntArray, Stacked
from fvlib.compute.kernels import kernel
from fvlib.veins.sift import Keypoints

KEPT = 20
UNRELATED = np.sqrt(2)  # the greatest distance between descriptors, whose entries are never negative


@dataclass(frozen=True)
class Pairing(Stacked):
    """For each pair of images: the kept pairs of keypoints, least moved first, and the SIFT distance."""

    counts: IntArray
    centres: IntArray  # (image pairs, kept, 4): gallery y and x, then probe y and x, rounded
    distances: FloatArray


def pair_keypoints(gallery: Keypoints, probes: Keypoints, pairs: IntArray, keep: int = KEPT) -> Pairing:
    """Give each gallery keypoint the probe's of nearest descriptor, and keep those that moved least.

    `pairs` has a row (gallery index, probe index) for each pair of images. The distance is the mean, over
    the kept pairs, of that between their descriptors at unit length, or √2 if an image has no keypoint.
    """
    first, second = ((k.counts, k.positions, k.descriptors) for k in (gallery, probes))
    return Pairing(*_pair(*first, *second, pairs, keep))


@kernel()
def _pair(
    gallery_counts: IntArray,
    gallery_positions: FloatArray,
    gallery_descriptors: IntArray,
    probe_counts: IntArray,
    probe_positions: FloatArray,
    probe_descriptors: IntArray,
    pairs: IntArray,
    keep: int,
) -> tuple[IntArray, IntArray, FloatArray]:
    counts, centres = np.zeros(len(pairs), np.int64), np.zeros((len(pairs), keep, 4), np.int64)
    distances = np.full(len(pairs), UNRELATED)
    for n, (g, p) in enumerate(pairs):
        if gallery_counts[g] == 0 or probe_counts[p] == 0:
            continue
        here, there = gallery_positions[g], probe_positions[p]
        partners, apart = _nearest(
            gallery_descriptors[g, : gallery_counts[g]], probe_descriptors[p, : probe_counts[p]]
        )
        moved = np.empty(len(partners))
        for i, j in enumerate(partners):
            moved[i] = (np.float64(here[i, 0]) - there[j, 0]) ** 2 + (
                np.float64(here[i, 1]) - there[j, 1]
            ) ** 2
        kept = _least(moved, apart, keep)
        counts[n], distances[n] = len(kept), apart[kept].mean()
        for k, i in enumerate(kept):
            for axis in range(2):
                centres[n, k, axis] = np.rint(here[i, axis])
                centres[n, k, 2 + axis] = np.rint(there[partners[i], axis])
    return counts, centres, distances


@kernel()
def _nearest(first: IntArray, second: IntArray) -> tuple[IntArray, FloatArray]:
    """Products of 8-bit descriptors are exact in float32, so no BLAS can change a choice."""
    (a, a_scale), (b, b_scale) = _floats(first), _floats(second)
    products = b @ a.T
    partners, best = np.zeros(len(a), np.int64), np.full(len(a), -1.0)
    for j in range(len(b)):
        for i in range(len(a)):
            value = products[j, i] * b_scale[j]
            partners[i] = j if value > best[i] else partners[i]
            best[i] = value if value > best[i] else best[i]
    return partners, np.sqrt(np.maximum(2 - 2 * best * a_scale, 0))


@kernel(fastmath={"reassoc"})
def _floats(descriptors: IntArray) -> tuple[FloatArray, FloatArray]:
    """The descriptors as floats, and the factors that bring them to unit length."""
    values, scale = np.empty(descriptors.shape, np.float32), np.empty(len(descriptors))
    for i in range(len(values)):
        square = np.float32(0)
        for k in range(len(values[i])):
            values[i, k] = descriptors[i, k]
            square += values[i, k] * values[i, k]
        scale[i] = 1 / np.sqrt(max(np.float64(square), 1.0))
    return values, scale


@kernel()
def _least(keys: FloatArray, tie_breaks: FloatArray, count: int) -> IntArray:
    """Indices of the `count` least keys, in order, by insertion."""
    order = np.empty(count + 1, np.int64)
    for i in range(len(keys)):
        place = min(i, count)
        while place and (keys[i], tie_breaks[i]) < (keys[order[place - 1]], tie_breaks[order[place - 1]]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = i
    return order[: min(count, len(keys))]
