"""95% intervals on equal error rates, by a bootstrap over subjects.

Scores that share a subject are not independent, so each replicate gives every subject a random weight
(Rubin's Bayesian bootstrap). A score counts with its subject's weight or, between two, with their product.
The weights follow from the subject's name, so any two estimates on the same subjects are paired.

Percentiles of the replicates cover too seldom when errors are few, and have no width when there are none.
So their variance sets an effective number of trials for a binomial interval, as in surveys.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numba
import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from fvlib.arrays import FloatArray, IntArray
from fvlib.evaluation.rates import LARGEST, eer
from fvlib.evaluation.scores import Scores

REPLICATES = 400
TAIL = 0.025
THRESHOLDS = 100  # at most, from each end of the genuine scores
GROUPS = 200  # of scores whose subjects are unknown, which can only be taken as independent


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate(Interval):
    """An EER as a fraction, its 95% interval, and the bootstrap that it rests on."""

    replicates: FloatArray
    subjects: int
    probes: int


def estimate_eer(scores: Scores) -> Estimate:
    """Resample subjects, or fingers where they are unknown."""
    value = eer(scores.genuine, scores.impostor)
    thresholds = _thresholds(scores.genuine)
    if scores.samples:
        names, subject = np.unique([s.subject or s.finger for s in scores.samples], return_inverse=True)
        subjects = len(np.unique(subject[scores.genuine_pairs]))
        probes = len(np.unique(scores.genuine_pairs[:, 1]))
    else:
        names, subject = np.arange(2 * GROUPS).astype(str), np.arange(2 * GROUPS)
        subjects, probes = min(GROUPS, len(scores.genuine)), len(scores.genuine)
    weights, subject = np.stack([_weights(name) for name in names.tolist()]), subject.astype(np.int32)
    accepted = []
    for genuine in (True, False):
        counts = np.zeros((len(thresholds) + 1, REPLICATES))
        for distances, pairs in scores.runs(genuine):
            if not scores.samples:
                pairs = (np.arange(len(distances)) % GROUPS + GROUPS * genuine)[:, None].repeat(2, axis=1)
            _tally(
                counts,
                np.ascontiguousarray(distances, np.float64),
                thresholds,
                subject[pairs].astype(np.int32, order="C", copy=False),
                weights,
            )
        accepted.append(counts.cumsum(axis=0)[:-1] / counts.sum(axis=0))
    return _with_interval(value, _crossings(accepted[1], 1 - accepted[0]), subjects, probes)


def resampled_unit(scores: Scores) -> str:
    return "scores" if not scores.samples else "subjects" if scores.samples[0].subject else "fingers"


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of EERs that were measured on the same subjects, or on parts of them."""
    replicates = np.mean([each.replicates for each in estimates], axis=0)
    subjects, probes = (max(getattr(each, name) for each in estimates) for name in ("subjects", "probes"))
    return _with_interval(float(np.mean([each.value for each in estimates])), replicates, subjects, probes)


def difference(first: Estimate, second: Estimate, tail: float = TAIL) -> Interval:
    """first − second, from the two intervals and the replicates' correlation (Newcombe's method)."""
    first, second = (
        _with_interval(e.value, e.replicates, e.subjects, e.probes, tail) for e in (first, second)
    )
    a, b = (each.replicates - each.replicates.mean() for each in (first, second))
    correlation = a @ b / max(np.sqrt((a @ a) * (b @ b)), 1e-12)

    def reach(one: float, other: float) -> float:
        least = 1 / min(first.probes, second.probes)  # methods that agree so far may differ on the next probe
        return float(np.sqrt(max(least**2, one**2 + other**2 - 2 * correlation * one * other)))

    gap = first.value - second.value
    down = reach(first.value - first.low, second.high - second.value)
    return Interval(gap, gap - down, gap + reach(first.high - first.value, second.value - second.low))


def _with_interval(
    value: float, replicates: FloatArray, subjects: int, probes: int, tail: float = TAIL
) -> Estimate:
    if subjects < 2:  # nothing is known of how subjects differ
        return Estimate(value, 0, 1, replicates, subjects, probes)
    variance = replicates.var() * (subjects + 1) / (subjects - 1)
    few_subjects = (ndtri(tail) / stdtrit(subjects - 1, tail)) ** 2
    spread = value * (1 - value)
    trials = few_subjects * (spread / variance if min(spread, variance) > 1e-14 else probes)
    errors = value * trials
    low = betaincinv(errors + 0.5, trials - errors + 0.5, tail)
    high = betaincinv(errors + 0.5, trials - errors + 0.5, 1 - tail)
    # The bootstrap knows only the errors that it has seen. A rate that these probes could all have missed
    # cannot be ruled out either.
    unseen = 1 - tail ** (1 / (few_subjects * probes))
    return Estimate(
        value, float(min(low, value)), float(max(high, value, unseen)), replicates, subjects, probes
    )


@lru_cache(maxsize=4096)
def _weights(subject: str) -> FloatArray:
    seed = zlib.crc32(subject.encode())
    return np.random.default_rng(seed).standard_exponential(REPLICATES, np.float32)


def _thresholds(genuine: FloatArray) -> FloatArray:
    """Just under and at genuine distances, where the curve has its corners, and densest in the tails."""
    values = np.sort(genuine[np.isfinite(genuine)]).astype(np.float64)
    if len(values) > 2 * THRESHOLDS:
        ranks = np.geomspace(1, len(values) // 2 + 1, THRESHOLDS).astype(int)
        values = values[np.r_[ranks - 1, -ranks]]
    return np.unique(np.r_[-np.inf, np.nextafter(values, -np.inf), values, LARGEST])


def _crossings(far: FloatArray, frr: FloatArray) -> FloatArray:
    """Each replicate's EER, by the rule of `eer`, from rates of shape (thresholds, replicates)."""
    lead, columns = frr - far, np.arange(far.shape[1])
    after = np.maximum((lead <= 0).argmax(axis=0), 1)
    before, then = (after - 1, columns), (after, columns)
    share = lead[before] / np.maximum(lead[before] - lead[then], 1e-300)
    return np.where(lead[-1] > 0, frr[-1], far[before] + share * (far[then] - far[before]))


@numba.njit(nogil=True, cache=True)
def _tally(
    counts: FloatArray, distances: FloatArray, thresholds: FloatArray, subjects: IntArray, weights: FloatArray
) -> None:
    """Add each score's weights at the first threshold that accepts it. Like neighbours go in together."""
    places = np.searchsorted(thresholds, distances)
    run = 0
    for i in range(len(places)):
        a, b, run = subjects[i, 0], subjects[i, 1], run + 1
        j = i + 1
        if j < len(places) and places[j] == places[i] and subjects[j, 0] == a and subjects[j, 1] == b:
            continue
        row, first, second = counts[places[i]], weights[a], weights[b]
        if a == b:
            for r in range(len(row)):
                row[r] += np.float32(run) * first[r]
        else:
            for r in range(len(row)):
                row[r] += np.float32(run) * first[r] * second[r]
        run = 0
