"""The measures that the field reports, from one set of scores. Rates are in percent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fvlib.evaluation.identification import cmc
from fvlib.evaluation.intervals import TAIL, Estimate, Interval, difference, estimate_eer
from fvlib.evaluation.open_set import FPIR_PERCENTS, estimate_dir
from fvlib.evaluation.rates import (
    d_prime,
    eer_threshold,
    errors_at_eer,
    frr_at_far,
    rates_at,
    without_failures,
)
from fvlib.evaluation.scores import Scores

FAR_PERCENTS = (1, 0.1, 0.01)
# The measures beside the EER, by their names in `results.csv`, with their headings.
MEASURES = {f"frr-at-{far:g}": f"FRR % at FAR {far:g}%" for far in FAR_PERCENTS}
MEASURES |= {"rank-1": "rank-1 %", "failure-to-acquire": "not acquired %"}


def error_rates(scores: Scores, estimate: Estimate | None = None) -> dict[str, float]:
    """The EER with its 95% interval, d′, and how many scores they rest on."""
    rate = estimate or estimate_eer(scores)
    return {
        "eer_percent": 100 * rate.value,
        "eer_low_percent": 100 * rate.low,
        "eer_high_percent": 100 * rate.high,
        "d_prime": d_prime(rate.value),
        "genuine": len(scores.genuine),
        "impostor": len(scores.impostor),
    }


def in_percent(interval: Interval) -> dict[str, float]:
    return {"value": 100 * interval.value, "low": 100 * interval.low, "high": 100 * interval.high}


def field_measures(scores: Scores, estimate: Estimate | None = None, ranked: bool = True) -> dict[str, Any]:
    """`error_rates` and the rest. What the scores cannot measure is None."""
    rates = error_rates(scores, estimate)
    rank_1 = 100 * float(cmc(scores, 1)[0]) if ranked else None
    ordered = np.sort(scores.genuine), np.sort(scores.impostor)  # once, for all that follow
    rejects, accepts = errors_at_eer(*ordered)
    rejected = {f"{far:g}": frr_at_far(*ordered, far / 100) for far in FAR_PERCENTS}
    return rates | {
        "false_rejects": rejects,
        "false_accepts": accepts,
        "frr_percent_at_far_percent": {
            far: None if frr is None else 100 * frr for far, frr in rejected.items()
        },
        "rank_1_percent": rank_1,
    }


def open_set_measures(scores: Scores) -> dict[str, Any]:
    """The DIR at each of `FPIR_PERCENTS`, with its interval."""
    found = {f"{fpir:g}": estimate_dir(scores, fpir / 100) for fpir in FPIR_PERCENTS}
    return {"dir_percent_at_fpir_percent": {key: rate and in_percent(rate) for key, rate in found.items()}}


def standings(names: Sequence[str], estimates: Sequence[Estimate]) -> list[dict[str, Any]]:
    """Each EER beside the first and beside the lowest, paired.

    The lowest owes part of its lead to chance, so a Bonferroni correction widens those intervals.
    """

    def gap(estimate: Estimate, other: int, tail: float) -> dict[str, Any]:
        found = in_percent(difference(estimate, estimates[other], tail))
        return {"from": names[other], "points": found["value"], "low": found["low"], "high": found["high"]}

    best, found = int(np.argmin([estimate.value for estimate in estimates])), []
    for number, estimate in enumerate(estimates):
        is_best = estimate.value - estimates[best].value < 1e-12
        behind = None if is_best else gap(estimate, best, TAIL / (len(estimates) - 1))
        found.append(
            {
                "difference": gap(estimate, 0, TAIL) if number else None,
                "best": is_best,
                "behind_best": behind and behind | {"significant": behind["low"] > 0},
            }
        )
    return found


def listed_measures(found: Mapping[str, Any]) -> dict[str, float | None]:
    """Those of `MEASURES` that `field_measures`, and any count of failures, have given."""
    listed = {f"frr-at-{far}": frr for far, frr in found["frr_percent_at_far_percent"].items()}
    listed["rank-1"] = found["rank_1_percent"]
    if "failure_to_acquire_percent" in found:
        listed["failure-to-acquire"] = found["failure_to_acquire_percent"]
    return listed


def as_deployed(validation: Scores, test: Scores) -> dict[str, float] | None:
    """The threshold at the validation fingers' EER, and the errors that it makes on the test fingers.

    Failures play no part in the choice: no threshold mends them, and they would only loosen it.
    """
    genuine, impostor = without_failures(validation.genuine, validation.impostor)
    if not len(genuine) or not len(impostor):
        return None
    threshold = eer_threshold(genuine, impostor)
    far, frr = rates_at(test.genuine, test.impostor, threshold)
    return {"threshold": threshold, "far_percent": 100 * far, "frr_percent": 100 * frr}
