"""95% intervals on equal error rates and their differences, by a bootstrap over subjects.

Scores that share a subject are not independent, so each replicate gives every subject a random weight
(Rubin's Bayesian bootstrap). A score counts with its subject's weight or, between two, with their product.
The weights follow from the subject's name, so any two estimates on the same subjects are paired.

Percentiles of the replicates cover too seldom when errors are few, and have no width when there are none.
So their variance sets an effective number of trials for Clopper and Pearson's interval, as in surveys.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.data.dataset import Sample, owners_of
from fvlib.evaluation.rates import LARGEST, eer
from fvlib.evaluation.scores import Scores

REPLICATES = 400
TAIL = 0.025
POWER = 0.8
THRESHOLDS = 100  # at most, from each end of the genuine scores
GROUPS = 200  # of scores whose subjects are unknown, which can only be taken as independent


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate(Interval):
    """An EER or another share, as a fraction, its 95% interval, and the bootstrap that it rests on."""

    replicates: FloatArray
    subjects: int
    probes: int
    step: float  # what one genuine score is worth; 0 for a share that counts no errors


def estimate_eer(scores: Scores) -> Estimate:
    """Resample subjects, or fingers where they are unknown."""
    value = eer(scores.genuine, scores.impostor)
    thresholds = _thresholds(scores.genuine)
    if scores.samples:
        names, subject = _subjects(scores.samples)
        subjects = len(np.unique(subject[scores.genuine_pairs]))
        probes = len(np.unique(scores.genuine_pairs[:, 1]))
    else:
        names = [str(group) for group in range(2 * GROUPS)]
        subject = np.arange(2 * GROUPS)
        subjects = min(GROUPS, len(scores.genuine))
        probes = len(scores.genuine)
    weights = np.stack([_weights(name, REPLICATES) for name in names])
    subject = subject.astype(np.int32)

    def accepted(genuine: bool) -> FloatArray:
        counts = np.zeros((len(thresholds) + 1, REPLICATES))
        for distances, pairs in scores.runs(genuine):
            if not scores.samples:
                first_group = GROUPS if genuine else 0
                group = first_group + np.arange(len(distances)) % GROUPS
                pairs = np.column_stack([group, group])
            _tally(
                counts,
                np.ascontiguousarray(distances, np.float64),
                thresholds,
                subject[pairs].astype(np.int32, order="C", copy=False),
                weights,
            )
        return counts.cumsum(axis=0)[:-1] / counts.sum(axis=0)

    frr = 1 - accepted(genuine=True)
    far = accepted(genuine=False)
    replicates = _crossings(far, frr)
    return _with_interval(value, replicates, subjects, probes, step=1 / len(scores.genuine))


def resampled_unit(scores: Scores) -> str:
    if not scores.samples:
        return "scores"
    return "subjects" if scores.samples[0].subject else "fingers"


def estimate_mean(values: FloatArray, samples: Sequence[Sample]) -> Estimate:
    """The mean of one share an image, such as Dice's, with Student's interval over subjects."""
    names, subject = _subjects(samples)
    weights = np.stack([_weights(name, REPLICATES) for name in names]).astype(np.float64)
    replicates = np.bincount(subject, values) @ weights / (np.bincount(subject) @ weights)
    return _with_interval(float(np.mean(values)), replicates, len(names), len(samples), step=0)


def subject_weights(samples: Sequence[Sample]) -> FloatArray:
    """Each sample's weight in each replicate, which is its subject's."""
    names, subject = _subjects(samples)
    return np.stack([_weights(name, REPLICATES) for name in names])[subject]


def estimate_share(value: float, replicates: FloatArray, probes: Sequence[Sample]) -> Estimate:
    """The share of these probes that are errors, from its replicates under `subject_weights`."""
    subjects = len(set(owners_of(probes)))
    return _with_interval(float(value), replicates, subjects, len(probes), step=1 / len(probes))


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of estimates that were made on the same subjects, or on parts of them."""
    value = float(np.mean([each.value for each in estimates]))
    replicates = np.mean([each.replicates for each in estimates], axis=0)
    subjects = max(each.subjects for each in estimates)
    probes = max(each.probes for each in estimates)
    step = min(each.step for each in estimates)
    return _with_interval(value, replicates, subjects, probes, step)


def complement(share: Estimate) -> Estimate:
    """1 − share, which turns a score into an error."""
    low, high = 1 - share.high, 1 - share.low
    return replace(share, value=1 - share.value, low=low, high=high, replicates=1 - share.replicates)


def difference(first: Estimate, second: Estimate, tail: float = TAIL) -> Interval:
    """first − second, with Student's interval from the differences of their replicates.

    Whatever the two have in common cancels in each replicate, so like methods get a narrow interval.
    """
    gap = first.value - second.value
    subjects = min(first.subjects, second.subjects)
    if subjects < 2:
        return Interval(gap, -1, 1)
    student = -scipy.special.stdtrit(subjects - 1, tail)
    inwards = outwards = student * np.sqrt(_variance(first.replicates - second.replicates, subjects))
    step = max(first.step, second.step)
    errors = first.value + second.value
    if step and not errors:  # the bootstrap knows nothing then, and this many errors can go unseen
        inwards = outwards = step * max(-np.log(tail), student)
    elif step:
        # Rates move in steps, so methods that agree so far may still differ by the rounding of two of them.
        rounding = student * step / np.sqrt(6)
        # A wider gap than the one seen would mean more errors, and more errors vary more.
        outwards = np.hypot(outwards * np.sqrt(1 + outwards / errors), rounding)
        inwards = max(inwards, rounding)
    down = outwards if gap < 0 else inwards
    up = outwards if gap > 0 else inwards
    return Interval(gap, float(max(gap - down, -1)), float(min(gap + up, 1)))


def detectable(rival: Estimate, favoured: Estimate, tail: float = TAIL) -> float:
    """About the least true lead of `favoured` whose interval would leave out zero, with `POWER`.

    It is the d that equals q standard errors. A rival that is worse by d makes more errors than the ones
    seen, so the variance is taken as `base + slope × d`.
    """
    if (subjects := min(rival.subjects, favoured.subjects)) < 2:
        return 1
    q = scipy.special.stdtrit(subjects - 1, POWER) - scipy.special.stdtrit(subjects - 1, tail)
    base = _variance(rival.replicates - favoured.replicates, subjects)
    slope = 0.0
    if step := max(rival.step, favoured.step):
        per_error = base / max(rival.value + favoured.value, step)
        base = 2 * favoured.value * per_error
        slope = per_error + step / 2
    half = q**2 * slope / 2
    return float(min(half + np.sqrt(half**2 + q**2 * base), 1))


def _variance(replicates: FloatArray, subjects: int) -> float:
    """The Bayesian bootstrap's variance, which is too small for few subjects, made unbiased."""
    return float(replicates.var() * (subjects + 1) / (subjects - 1))


def _with_interval(value: float, replicates: FloatArray, subjects: int, probes: int, step: float) -> Estimate:
    if subjects < 2:  # nothing is known of how subjects differ
        low, high = 0.0, 1.0
    elif step:
        low, high = _binomial_limits(value, _variance(replicates, subjects), subjects, probes)
    else:
        reach = -scipy.special.stdtrit(subjects - 1, TAIL) * np.sqrt(_variance(replicates, subjects))
        low, high = max(value - reach, 0), min(value + reach, 1)
    return Estimate(value, low, high, replicates, subjects, probes, step)


def _binomial_limits(rate: float, variance: float, subjects: int, probes: int) -> tuple[float, float]:
    few_subjects = (scipy.special.ndtri(TAIL) / scipy.special.stdtrit(subjects - 1, TAIL)) ** 2
    spread = rate * (1 - rate)
    trials = few_subjects * (spread / variance if min(spread, variance) > 1e-14 else probes)
    errors = rate * trials
    low = scipy.special.betaincinv(errors, trials - errors + 1, TAIL) if errors > 0 else 0
    high = scipy.special.betaincinv(errors + 1, trials - errors, 1 - TAIL) if errors < trials else 1
    # The bootstrap knows only the errors that it has seen. A rate that these probes could all have missed
    # cannot be ruled out either.
    unseen = 1 - TAIL ** (1 / (few_subjects * probes))
    return float(min(low, rate)), float(max(high, rate, unseen))


def _subjects(samples: Sequence[Sample]) -> tuple[list[str], IntArray]:
    """The subjects' names, or the fingers' where those are unknown, and each sample's place among them."""
    names, places = np.unique(owners_of(samples), return_inverse=True)
    return names.tolist(), places


@lru_cache(maxsize=4096)
def _weights(subject: str, replicates: int) -> FloatArray:
    seed = zlib.crc32(subject.encode())
    return np.random.default_rng(seed).standard_exponential(replicates, np.float32)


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


@kernel()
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
