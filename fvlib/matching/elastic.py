"""Elastic matching of ridge templates.

The gallery template is cut into strips along the finger, and each strip into blocks. Every block is
correlated with the probe at every shift, which is one matrix product. Then a block may move one step from its
strip, and a strip one step from the strip before, each at a cost; dynamic programming finds the best of all
these deformations. The values are whole numbers under 2²⁴, so float32 holds every sum exactly, and a
distance does not depend on what else is in the stacks.
"""

from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fvlib.arrays import FloatArray, IntArray, Shape, as_array, as_stacks
from fvlib.compute.threads import spans, thread_count, thread_map
from fvlib.errors import InputError
from fvlib.matching.correlation import check_shift
from fvlib.veins.ridges import LEVEL

ELASTIC_SHIFT = (16, 42)  # pixels of the region; a step of the template is two
BLOCKS, STRIPS = 2, 4
GALLERY_AT_ONCE, PROBES_A_TILE = 256, 16


@dataclass(frozen=True)
class Stiffness:
    """The cost of a step (across, along), as a share of what the part that moves scores when identical."""

    block: tuple[float, float] = (0.1, 0.1)
    strip: tuple[float, float] = (0.05, 0.2)


SUPPLE = Stiffness()
RIGID = Stiffness((99, 99), (99, 99))


def elastic_distances(
    gallery: ArrayLike, probes: ArrayLike, max_shift: Shape = ELASTIC_SHIFT, stiffness: Stiffness = SUPPLE
) -> FloatArray:
    """One minus the best correlation of two templates, as one of them bends.

    Parameters
    ----------
    gallery, probes : from `elastic_templates` or `ridge_templates`. A lone template has no axis in the result
    max_shift : the largest shift in rows and in columns of the region, either way

    Returns
    -------
    Distances of shape (gallery, probes): about 0 for one image, and 0.8 for strangers.
    """
    first, second, as_given = as_stacks(as_array(gallery, "gallery"), as_array(probes, "probes"), 3)
    return _distances(first, second, max_shift, stiffness)[as_given]


def _distances(gallery: IntArray, probes: IntArray, max_shift: Shape, stiffness: Stiffness) -> FloatArray:
    steps = _checked_steps(gallery, probes, max_shift)
    perfect = LEVEL**2 * int(np.prod(gallery.shape[1:]))
    distances = np.empty((len(gallery), len(probes)))

    def match(tile: tuple[slice, slice]) -> None:
        blocks = _blocks(gallery[tile[0]])
        for p in range(len(probes))[tile[1]]:
            totals = _totals(_correlations(blocks, probes[p], steps), stiffness, perfect)
            distances[tile[0], p] = 1 - totals[-1].max(axis=(0, 1)).astype(float) / perfect

    rows = spans(len(gallery), GALLERY_AT_ONCE)
    columns = spans(len(probes), PROBES_A_TILE, thread_count())
    list(thread_map(match, list(product(rows, columns)), "matching"))
    return distances


def strip_shifts(template: IntArray, probe: IntArray, max_shift: Shape = ELASTIC_SHIFT) -> IntArray:
    """Where each strip of one gallery template lies in the probe: (strips, 2), in pixels of the region."""
    steps = _checked_steps(template[None], probe[None], max_shift)
    perfect = LEVEL**2 * template.size
    *earlier, last = _totals(_correlations(_blocks(template[None]), probe, steps), SUPPLE, perfect)
    places = np.indices(last.shape[:2]).reshape(2, -1).T
    path = [places[last.argmax()]]
    for total in reversed(earlier):
        moved = abs(places - path[0])
        gain = total.ravel() - moved @ _costs(SUPPLE.strip, perfect / STRIPS)
        path.insert(0, places[np.where(moved.max(axis=1) <= 1, gain, -np.inf).argmax()])
    return 2 * (np.array(path) - steps)


def _blocks(gallery: IntArray) -> FloatArray:
    """(strips, blocks, values in a block, gallery)."""
    count, rows, _, _ = gallery.shape
    split = gallery.reshape(count, BLOCKS, rows // BLOCKS, STRIPS, -1).transpose(3, 1, 2, 4, 0)
    return np.ascontiguousarray(split, np.float32).reshape(STRIPS, BLOCKS, -1, count)


def _correlations(blocks: FloatArray, probe: IntArray, steps: Shape) -> FloatArray:
    """Each block with the probe at each shift: (strips, blocks, shifts across, shifts along, gallery)."""
    rows, columns, channels = probe.shape
    height, width, (max_dy, max_dx) = rows // BLOCKS, columns // STRIPS, steps
    padded = np.pad(probe.astype(np.float32), ((max_dy,), (max_dx,), (0,)))
    windows = sliding_window_view(padded, (height, width, channels))[:, :, 0]
    volume = np.zeros((STRIPS, BLOCKS, 2 * max_dy + 1, 2 * max_dx + 1, blocks.shape[-1]), np.float32)
    for strip, block in np.ndindex(STRIPS, BLOCKS):
        top, left = block * height, strip * width
        # The other shifts take the block off the probe altogether.
        dy, dx = _touching(top, height, rows, max_dy), _touching(left, width, columns, max_dx)
        seen = windows[top + dy.start : top + dy.stop, left + dx.start : left + dx.stop]
        products = seen.reshape(-1, blocks.shape[2]) @ blocks[strip, block]
        volume[strip, block, dy, dx] = products.reshape(*seen.shape[:2], -1)
    return volume


def _touching(start: int, length: int, size: int, reach: int) -> slice:
    return slice(max(0, reach - start - length + 1), min(2 * reach + 1, reach - start + size))


def _totals(volume: FloatArray, stiffness: Stiffness, perfect: float) -> list[FloatArray]:
    """For each strip and shift, the best score of the strips so far with this one there."""
    block_costs, strip_costs = (
        _costs(stiffness.block, perfect / STRIPS / BLOCKS),
        _costs(stiffness.strip, perfect / STRIPS),
    )
    strips = (np.add.reduce([_relaxed(block, block_costs) for block in strip]) for strip in volume)
    return list(accumulate(strips, lambda before, strip: _relaxed(before, strip_costs) + strip))


def _costs(shares: tuple[float, float], perfect: float) -> FloatArray:
    return np.rint(np.multiply(shares, perfect)).astype(np.float32)


def _relaxed(scores: FloatArray, costs: FloatArray) -> FloatArray:
    """At each shift, the best score within one step, less the cost of that step. It overwrites `scores`."""
    for view, cost in zip((scores, scores.swapaxes(0, 1)), costs, strict=True):
        stepped = view - cost
        np.maximum(view[1:], stepped[:-1], out=view[1:])
        np.maximum(view[:-1], stepped[1:], out=view[:-1])
    return scores


def _checked_steps(gallery: IntArray, probes: IntArray, max_shift: Shape) -> Shape:
    alike = (
        gallery.ndim == 4
        and gallery.shape[1:] == probes.shape[1:]
        and gallery.dtype == probes.dtype == np.int8
    )
    if not alike or gallery.shape[1] % BLOCKS or gallery.shape[2] % STRIPS:
        raise InputError("gallery and probes must be from ridge_templates, of regions of 48 × 112")
    check_shift(max_shift, (2 * gallery.shape[1], 2 * gallery.shape[2]), sides=1)
    return max_shift[0] // 2, max_shift[1] // 2
