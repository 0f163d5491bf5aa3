"""Open-set identification, in which a probe's finger may not be enrolled at all.

The detection and identification rate (DIR) is the share of the enrolled fingers' probes whose own finger is
both the nearest and within the threshold. The false positive identification rate (FPIR) is the share of the
other probes that have any finger within it.
"""

from dataclasses import dataclass

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.errors import InputError
from fvlib.evaluation.intervals import Estimate, complement, estimate_share, subject_weights
from fvlib.evaluation.scores import Scores

FPIR_PERCENTS = (10, 1)


@dataclass(frozen=True)
class Searches:
    """The two kinds of probe, as indices into the samples, and the least threshold that accepts each."""

    known: IntArray
    found_at: FloatArray  # infinite where another finger is as near
    unknown: IntArray
    alarm_at: FloatArray


def searches(scores: Scores) -> Searches:
    """A probe with no genuine score is of a finger that is not enrolled."""
    own, other = np.full((2, len(scores.samples)), np.nan)
    for nearest, genuine in ((own, True), (other, False)):
        for distances, pairs in scores.runs(genuine) if scores.samples else ():
            np.fmin.at(nearest, pairs[:, 1], distances)
    known, unknown = np.flatnonzero(~np.isnan(own)), np.flatnonzero(np.isnan(own) & ~np.isnan(other))
    if not len(known) or not len(unknown) or scores.unordered:
        raise InputError("a DIR needs probes of enrolled fingers and of others; use the open-set protocol")
    return Searches(known, np.where(other[known] <= own[known], np.inf, own[known]), unknown, other[unknown])


def has_unknown_probes(scores: Scores) -> bool:
    if scores.unordered or not scores.samples:
        return False
    return not np.isin(scores.impostor_pairs[:, 1], scores.genuine_pairs[:, 1]).all()


def dir_curve(scores: Scores) -> tuple[FloatArray, FloatArray]:
    """Each FPIR that a threshold gives, and the highest DIR there. It holds until the next."""
    found = searches(scores)
    alarms = np.sort(found.alarm_at)
    bars = np.unique(np.r_[alarms, np.inf])  # all that is nearer is accepted
    fpir = np.searchsorted(alarms, bars) / len(alarms)
    return fpir, np.searchsorted(np.sort(found.found_at), bars) / len(found.known)


def estimate_dir(scores: Scores, fpir: float) -> Estimate | None:
    """The highest DIR whose FPIR does not exceed `fpir`, or None if that is finer than one unknown probe.

    Each replicate sets its own threshold, so the interval includes the doubt about that.
    """
    found = searches(scores)
    if round(fpir * len(found.unknown), 6) < 1:
        return None
    order = np.argsort(found.alarm_at)
    bars = np.r_[found.alarm_at[order], np.inf]
    # The first column weighs all alike, and so gives the rate itself.
    weights = np.column_stack([np.ones(len(scores.samples)), subject_weights(scores.samples)])
    alarms = weights[found.unknown[order]].cumsum(axis=0)
    bar = bars[(alarms <= (fpir + 1e-9) * alarms[-1]).sum(axis=0)]
    missed = np.average(found.found_at[:, None] >= bar, axis=0, weights=weights[found.known])
    return complement(estimate_share(missed[0], missed[1:], [scores.samples[i] for i in found.known]))
