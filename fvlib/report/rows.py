"""Rows of results that several notebooks make."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fvlib.evaluation.intervals import Estimate, difference, estimate_eer
from fvlib.evaluation.measures import field_measures, in_percent
from fvlib.evaluation.scores import Scores

Row = dict[str, Any]


def measure_rows(scores: Scores, failed_share: float) -> Iterator[Row]:
    """The EER, the FRR at fixed FARs, the rank-1 rate and the failure-to-acquire rate."""
    estimate = estimate_eer(scores)
    found = field_measures(scores, estimate)
    yield {"metric": "eer", **in_percent(estimate)}
    for far, frr in found["frr_percent_at_far_percent"].items():
        yield {"metric": f"frr-at-{far}", "value": np.nan if frr is None else frr}
    yield {"metric": "rank-1", "value": found["rank_1_percent"]}
    yield {"metric": "failure-to-acquire", "value": 100 * failed_share}


def paired_rows(reference: Estimate, other: Estimate) -> list[Row]:
    """Two EERs, and how much higher the second is."""
    values = {"eer-before": reference, "eer-after": other, "eer-difference": difference(other, reference)}
    return [{"metric": metric, **in_percent(value)} for metric, value in values.items()]


def eer_rows(eers: Mapping[str, Mapping[str, Estimate]], **columns: str) -> list[Row]:
    """From estimates by method and then by protocol."""
    return [
        {"method": name, "protocol": protocol, "metric": "eer", **in_percent(estimate), **columns}
        for name, estimates in eers.items()
        for protocol, estimate in estimates.items()
    ]
