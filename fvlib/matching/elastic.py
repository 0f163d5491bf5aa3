"""Elastic matching of ridge templates: a coarse search for the pose, and then bending near the best few.

Both stages sum whole numbers, so a distance does not depend on what else is in the stacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import FloatArray, IntArray, Shape, as_array, as_stacks
from fvlib.compute.threads import spans, thread_count, thread_map
from fvlib.errors import InputError
from fvlib.matching.bending import (
    BLOCKS,
    NEAR,
    OUT_OF_RANGE,
    SIDE,
    STRIPS,
    gallery_blocks,
    probe_bands,
    strip_totals,
)
from fvlib.matching.correlation import check_shift
from fvlib.matching.handicap import handicaps
from fvlib.matching.poses import CoarseProbe, coarse_templates, overlap_gains
from fvlib.matching.stretch import STRETCHES, Stretch, stretch_costs, stretched
from fvlib.veins.ridges import LEVEL

ELASTIC_SHIFT = (16, 42)  # pixels of the region; a step of the template is two
POSES, MORE_POSES = 2, 4  # of the coarse search's that are refined: for any pair, and for a promising one
PROMISING = 0.3  # a coarse correlation that few strangers reach
GALLERY_AT_ONCE, PROBES_A_TILE, COARSE_AT_ONCE = 512, 32, 256
FEW_PROBES = 4  # are matched with one template sooner than threads are set up
SHORTLIST = 0.02, 2000  # a search refines this share of a gallery, and at least this many


@dataclass(frozen=True)
class Stiffness:
    """The cost of a step (across, along), as a share of what the part that moves scores when identical."""

    block: tuple[float, float] = (0.2, 0.1)
    strip: tuple[float, float] = (0.08, 0.2)


SUPPLE = Stiffness()
RIGID = Stiffness((99, 99), (99, 99))


@dataclass(frozen=True)
class Alignment:
    """The probe at its best stretch, and where each gallery strip lies in it, in pixels of the region."""

    stretch: Stretch
    probe: IntArray
    shifts: IntArray


def elastic_distances(
    gallery: ArrayLike,
    probes: ArrayLike,
    max_shift: Shape = ELASTIC_SHIFT,
    stiffness: Stiffness = SUPPLE,
    stretches: Sequence[Stretch] = STRETCHES,
) -> FloatArray:
    """One minus the best correlation of two templates, as one of them stretches and the other bends.

    Parameters
    ----------
    gallery, probes : from `elastic_templates` or `ridge_templates`. A lone template has no axis in the result
    max_shift : the largest shift in rows and in columns of the region, either way
    stiffness, stretches : for taking steps of the method away

    Returns
    -------
    Distances of shape (gallery, probes): about 0 for one image, and 0.8 for strangers.
    """
    first, second, as_given = as_stacks(as_array(gallery, "gallery"), as_array(probes, "probes"), 3)
    steps, distances = _checked_steps(first, second, max_shift), np.empty((len(first), len(second)))

    def match(tile: tuple[slice, slice]) -> None:
        enrolled = _Enrolled(first[tile[0]])
        for p in range(len(second))[tile[1]]:
            distances[tile[0], p] = _Probe(second[p], steps, stiffness, stretches).distances(enrolled)

    is_small = len(first) == 1 and len(second) <= FEW_PROBES
    columns = spans(len(second), PROBES_A_TILE, 1 if is_small else thread_count())
    rows = spans(len(first), GALLERY_AT_ONCE, thread_count() if len(second) == 1 and len(first) > 64 else 1)
    list(thread_map(match, list(product(rows, columns)), "matching"))
    return distances[as_given]


class Shortlists:
    """For any probe, the few templates of a large gallery that the coarse search puts nearest."""

    def __init__(self, gallery: IntArray, max_shift: Shape = ELASTIC_SHIFT) -> None:
        def prepared(run: slice) -> tuple[IntArray, FloatArray]:
            return coarse_templates(gallery[run], gallery.shape[2]).astype(np.int16), handicaps(gallery[run])

        self.count, self.wanted = len(gallery), max(int(SHORTLIST[0] * len(gallery)), SHORTLIST[1])
        self.steps = _checked_steps(gallery, gallery, max_shift)
        self.tiles = []  # a small gallery is matched whole
        if self.count > self.wanted:
            self.tiles = list(thread_map(prepared, spans(self.count, COARSE_AT_ONCE)))

    def __call__(self, probes: IntArray) -> IntArray:
        """The templates' indices in order, for a stack of one probe."""
        if not self.tiles:
            return np.arange(self.count)
        probe = _Probe(probes[0], self.steps)

        def roughly(tile: tuple[IntArray, FloatArray]) -> FloatArray:
            coarse, their_handicaps = tile
            _, scores = probe.coarse.poses(coarse.astype(np.float32), count=0)
            return (1 - scores) * (1 + their_handicaps + probe.handicap)

        distances = np.concatenate(list(thread_map(roughly, self.tiles)))
        return np.sort(np.argpartition(distances, self.wanted)[: self.wanted])


def alignment(
    template: IntArray,
    probe: IntArray,
    max_shift: Shape = ELASTIC_SHIFT,
    stretches: Sequence[Stretch] = STRETCHES,
) -> Alignment:
    """The deformation behind the distance of one gallery template and one probe."""
    prepared = _Probe(probe, _checked_steps(template[None], probe[None], max_shift), SUPPLE, stretches)
    (poses,), (totals,), (scores,) = prepared.refined(_Enrolled(template[None]))
    best, row = np.unravel_index(scores.argmax(), scores.shape)
    (stretch, *shift), (*earlier, last) = poses[best], totals[best]
    places, path = np.indices(last.shape).reshape(2, -1).T, [np.array([row, last[row].argmax()])]
    for total in reversed(earlier):
        moved = abs(places - path[0])
        gain = total.ravel() - moved @ prepared.costs[1]
        path.insert(0, places[np.where(moved.max(axis=1) <= 1, gain, -np.inf).argmax()])
    (copy,) = stretched(probe, [stretches[stretch]], (0, 0))
    return Alignment(stretches[stretch], copy, 2 * (np.array(path) - NEAR + shift))


class _Enrolled:
    """Gallery templates, as each of the two searches takes them."""

    def __init__(self, gallery: IntArray) -> None:
        self.coarse, self.blocks = coarse_templates(gallery, gallery.shape[2]), gallery_blocks(gallery)
        self.handicaps = handicaps(gallery)


class _Probe:
    """A probe, likewise."""

    def __init__(
        self,
        probe: IntArray,
        steps: Shape,
        stiffness: Stiffness = SUPPLE,
        stretches: Sequence[Stretch] = STRETCHES,
    ) -> None:
        self.steps, self.height, self.perfect = steps, len(probe) // BLOCKS, LEVEL**2 * probe.size
        self.copies = stretched(probe, stretches, (steps[0] + NEAR, steps[1] + NEAR))
        self.stretch_costs, self.handicap = stretch_costs(stretches), handicaps(probe[None])
        self.coarse = CoarseProbe(self.copies, self.stretch_costs, (len(probe), probe.shape[1]), steps)
        parts = np.array([[STRIPS * BLOCKS], [STRIPS]])
        self.costs = np.rint(np.multiply([stiffness.block, stiffness.strip], self.perfect / parts)).astype(
            int
        )

    def refined(self, gallery: _Enrolled) -> tuple[IntArray, IntArray, FloatArray]:
        """For each gallery template and each of its best poses: it, `strip_totals`, and its scores by row."""
        poses, highest = self.coarse.poses(gallery.coarse, MORE_POSES)
        wanted = (np.arange(MORE_POSES) < POSES) | (highest[:, None] > PROMISING)
        totals = np.empty((*poses.shape[:2], STRIPS, SIDE, SIDE), int)
        totals[~wanted, -1] = OUT_OF_RANGE
        for stretch in np.unique(poses[wanted, 0]):
            which, rank = np.nonzero(wanted & (poses[..., 0] == stretch))
            bands, shifts = probe_bands(self.copies[stretch], self.height), poses[which, rank, 1:]
            totals[which, rank] = strip_totals(
                gallery.blocks, bands, which.copy(), shifts, self.steps, self.costs
            )
        down = poses[..., 1, None] + np.arange(-NEAR, NEAR + 1)
        gains = overlap_gains(down, BLOCKS * self.height) / self.perfect
        scores = totals[:, :, -1].max(axis=3) * gains - self.stretch_costs[poses[..., 0], None]
        return poses, totals, scores

    def distances(self, gallery: _Enrolled) -> FloatArray:
        scores = self.refined(gallery)[2].max(axis=(1, 2)).clip(max=1)  # rounding can give a little more
        return (1 - scores) * (1 + gallery.handicaps + self.handicap)


def _checked_steps(gallery: IntArray, probes: IntArray, max_shift: Shape) -> Shape:
    alike = (
        gallery.ndim == 4
        and gallery.shape[1:] == probes.shape[1:]
        and gallery.dtype == probes.dtype == np.int8
    )
    if not alike or np.mod(gallery.shape[1:], (BLOCKS, STRIPS, 3)).any():
        raise InputError("gallery and probes must be from ridge_templates, of regions of 48 × 112")
    check_shift(max_shift, (2 * gallery.shape[1], 2 * gallery.shape[2]), sides=1)
    return max_shift[0] // 2, max_shift[1] // 2
