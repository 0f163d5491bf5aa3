"""Error rates from genuine and impostor distances.

FAR(t) is the share of impostor distances ≤ t, and FRR(t) the share of genuine distances > t.
An infinite distance stands for a failure to acquire, and no threshold accepts it.
"""

from bisect import bisect_left
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import FloatArray
from fvlib.errors import InputError

LARGEST = float(np.finfo(np.float64).max)


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The equal error rate, as a fraction.

    It is where FAR and FRR cross, interpolated linearly between adjacent distinct distances. If failures
    keep FRR above FAR at every threshold, it is the least FRR.
    """
    genuine, impostor = _sorted(genuine, impostor)
    before, after = _around_crossing(genuine, impostor)
    far_0, frr_0 = _rates_at(genuine, impostor, before)
    far_1, frr_1 = _rates_at(genuine, impostor, after)
    if far_1 < frr_1:
        return float(frr_1)
    share = (frr_0 - far_0) / (frr_0 - far_0 + far_1 - frr_1)
    return float(far_0 + share * (far_1 - far_0))


def errors_at_eer(genuine: ArrayLike, impostor: ArrayLike) -> tuple[int, int]:
    """How many genuine scores are rejected and impostor ones accepted, at the threshold nearest the EER."""
    genuine, impostor = _sorted(genuine, impostor)
    far, frr = _rates_at(genuine, impostor, _nearest_crossing(genuine, impostor))
    return round(float(frr) * len(genuine)), round(float(far) * len(impostor))


def eer_threshold(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The threshold nearest the EER. It lies half way to the next distance, so in the middle of any gap."""
    genuine, impostor = _sorted(genuine, impostor)
    threshold = _nearest_crossing(genuine, impostor)
    following = np.inf
    for scores in (genuine, impostor):
        index = np.searchsorted(scores, threshold, side="right")
        if index < len(scores):
            following = min(following, scores[index])
    if threshold == -np.inf:
        return float(np.nextafter(following, -np.inf))
    if following == np.inf:
        return float(min(threshold, LARGEST))
    return float((threshold + following) / 2)


def rates_at(genuine: ArrayLike, impostor: ArrayLike, threshold: float) -> tuple[float, float]:
    """FAR and FRR at a threshold."""
    far, frr = _rates_at(*_sorted(genuine, impostor), threshold)
    return float(far), float(frr)


def d_prime(equal_error_rate: float) -> float:
    """Z(hit rate) − Z(false alarm rate) at the equal error point, with rates clipped to [1e-6, 1 − 1e-6]."""
    return 2 * NormalDist().inv_cdf(1 - min(max(equal_error_rate, 1e-6), 1 - 1e-6))


def without_failures(genuine: FloatArray, impostor: FloatArray) -> tuple[FloatArray, FloatArray]:
    return genuine[np.isfinite(genuine)], impostor[np.isfinite(impostor)]


def margin(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """Impostor deviations from the impostors' mean down to the genuine 95th percentile, failures aside.

    It still tells methods apart where they make no errors.
    """
    same, different = without_failures(*_sorted(genuine, impostor))
    if not len(same) or len(different) < 2 or different[0] == different[-1]:
        return np.nan
    return float((different.mean() - np.percentile(same, 95)) / different.std())


def roc(genuine: ArrayLike, impostor: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """FAR and GAR = 1 − FRR at each corner of the curve. GAR holds from one point until the next."""
    genuine, impostor = _sorted(genuine, impostor)
    far, frr = _rates_at(genuine, impostor, np.unique(np.r_[-np.inf, genuine, np.inf]))
    best = np.r_[np.diff(far) > 0, True]  # the highest GAR at each FAR
    return far[best], 1 - frr[best]


def frr_at_far(genuine: ArrayLike, impostor: ArrayLike, far: float) -> float | None:
    """The least FRR whose FAR does not exceed `far`, or None if that is finer than one impostor score."""
    point = operating_point(genuine, impostor, far)
    if point is None:
        return None
    _, frr = point
    return frr


def operating_point(
    genuine: ArrayLike, impostor: ArrayLike, far: float, nearest: bool = False
) -> tuple[float, float] | None:
    """FAR and FRR at the highest threshold whose FAR does not exceed `far` or, with `nearest`, rounds to it.

    None if `far` is finer than one impostor score.
    """
    genuine, impostor = _sorted(genuine, impostor)
    allowed = round(far * len(impostor), 6)
    if allowed < 1:
        return None
    count = int(allowed + 0.5) if nearest else int(allowed)
    threshold = np.nextafter(impostor[count], -np.inf) if count < len(impostor) else np.inf
    reached, frr = _rates_at(genuine, impostor, threshold)
    return float(reached), float(frr)


def _nearest_crossing(genuine: FloatArray, impostor: FloatArray) -> float:
    def imbalance(threshold: float) -> float:
        far, frr = _rates_at(genuine, impostor, threshold)
        return float(abs(far - frr))

    return min(_around_crossing(genuine, impostor), key=imbalance)


def _around_crossing(genuine: FloatArray, impostor: FloatArray) -> tuple[float, float]:
    """The last distance before FAR reaches FRR and the first after, found without a curve in memory."""

    def crossed(threshold: float) -> bool:
        far, frr = _rates_at(genuine, impostor, threshold)
        return bool(far >= frr)

    before, after = -np.inf, np.inf
    for scores in (genuine, impostor):
        index = bisect_left(scores, True, key=crossed)
        if index > 0:
            before = max(before, scores[index - 1])
        if index < len(scores):
            after = min(after, scores[index])
    return before, after


def _rates_at(
    genuine: FloatArray, impostor: FloatArray, threshold: ArrayLike
) -> tuple[FloatArray, FloatArray]:
    finite = np.minimum(threshold, LARGEST)
    false_accepts = np.searchsorted(impostor, finite, side="right")
    false_rejects = len(genuine) - np.searchsorted(genuine, finite, side="right")
    return false_accepts / len(impostor), false_rejects / len(genuine)


def _sorted(genuine: ArrayLike, impostor: ArrayLike) -> tuple[FloatArray, FloatArray]:
    both = [np.ravel(np.asarray(scores, np.float64)) for scores in (genuine, impostor)]
    both = [scores if (scores[:-1] <= scores[1:]).all() else np.sort(scores) for scores in both]
    for kind, scores in zip(("genuine", "impostor"), both, strict=True):
        if not len(scores):
            raise InputError(f"there are no {kind} scores; an error rate needs both kinds")
        if np.isnan(scores[-1]) or scores[0] == -np.inf:
            raise InputError(f"the {kind} scores hold NaN or -inf; mark a failure to acquire with inf")
    return both[0], both[1]
