"""Supervised encoding: the threshold that best separates the training fingers (Qin & Wang 2019, §2.5)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.threads import thread_map
from fvlib.matching.correlation import check_shift
from fvlib.matching.sliding import distances_at_thresholds

UNSUPERVISED = 127  # round(255 P) > 127 is P > 0.5
VEIN_SHARE = (0.05, 0.60)  # J grows without limit as codes empty or fill, so only these thresholds compete


@dataclass(frozen=True)
class ThresholdSearch:
    """For T = 0…255: the share of vein pixels, and the genuine and impostor distances' means and variances.

    The moments are (256, 2), and NaN where the share rules T out.
    """

    share: FloatArray
    means: FloatArray
    variances: FloatArray

    def separation(self, power: float = 1) -> FloatArray:
        """J(T) of eq. 14, or NaN where T is not admitted. A power of ½ divides by standard deviations."""
        gap = self.means[:, 1] - self.means[:, 0]
        admitted = (gap > 0) & (self.variances.sum(axis=1) > 1e-12)
        return gap / np.where(admitted, (self.variances**power).sum(axis=1), np.nan)

    def best(self, power: float = 1) -> int:
        """T*, the lowest threshold with the greatest separation."""
        separation = self.separation(power)
        if np.isnan(separation).all():
            warnings.warn(f"no threshold separates the training fingers; using {UNSUPERVISED}", stacklevel=2)
            return UNSUPERVISED
        return int(np.nanargmax(separation))


def binarise(levels: IntArray, masks: BoolArray, threshold: int) -> BoolArray:
    """Eq. 15, inside the finger."""
    return (levels > threshold) & masks


def search_threshold(
    levels: IntArray, masks: BoolArray, fingers: Sequence[str], max_shift: Shape
) -> ThresholdSearch:
    """Match all pairs of the probability maps by eq. 17 at every threshold."""
    share = 1 - np.bincount((levels * masks).ravel(), minlength=256).cumsum() / levels.size
    moments = _moments(
        levels, masks, list(fingers), max_shift, (share >= VEIN_SHARE[0]) & (share <= VEIN_SHARE[1])
    )
    return ThresholdSearch(share, *moments)


def _moments(
    levels: IntArray, masks: BoolArray, fingers: list[str], max_shift: Shape, wanted: BoolArray
) -> FloatArray:
    same, thresholds = np.equal.outer(fingers, fingers), np.flatnonzero(wanted)[::-1]
    counts = np.array([np.triu(kind, 1).sum() for kind in (same, ~same)])
    moments = np.full((2, 256, 2), np.nan)
    if not counts.all() or not len(thresholds):
        return moments
    check_shift(max_shift, levels.shape[1:], sides=1)
    inside = levels * masks

    def sums(first: int) -> FloatArray:
        later = np.s_[first + 1 :]
        distances = distances_at_thresholds(inside[first], inside[later], thresholds, max_shift)
        return np.stack([distances, distances**2]).mT @ np.c_[same[first, later], ~same[first, later]]

    means, squares = sum(thread_map(sums, range(len(levels) - 1), "threshold search")) / counts
    moments[:, thresholds] = means, np.maximum(squares - means**2, 0)
    return moments


def grey_levels(probability: FloatArray) -> IntArray:
    """Probability maps as the paper stores them."""
    return np.rint(255 * probability).astype(np.uint8)
