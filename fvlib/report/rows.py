"""Rows of results that several notebooks make."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fvlib.evaluation.intervals import Estimate, Interval, difference, estimate_eer
from fvlib.evaluation.measures import field_measures, in_percent, listed_measures
from fvlib.evaluation.scores import Scores

Row = dict[str, Any]


def rows_of(results: Any, levels: str, **columns: object) -> list[Row]:
    """Rows for `Run.table`, from results in dicts within dicts.

    Parameters
    ----------
    results : at the bottom are `Scores`, which give their EER, rates with an interval, or plain numbers
    levels : the column that each level's keys go to, as in "subset method". Keys that are tuples go to
        several, as in "subset,method protocol"
    **columns : what all the rows have in common. The `metric` is "eer" unless it is named
    """
    if levels:
        level, _, deeper = levels.partition(" ")
        rows = []
        for key, inner in results.items():
            keys = dict(zip(level.split(","), key if "," in level else [key], strict=True))
            rows += rows_of(inner, deeper, **(columns | keys))
        return rows
    value = estimate_eer(results) if isinstance(results, Scores) else results
    return [
        {"metric": "eer"} | columns | (in_percent(value) if isinstance(value, Interval) else {"value": value})
    ]


def measure_rows(scores: Scores, failed_share: float) -> Iterator[Row]:
    """The EER, the FRR at fixed FARs, the rank-1 rate and the failure-to-acquire rate."""
    estimate = estimate_eer(scores)
    found = field_measures(scores, estimate) | {"failure_to_acquire_percent": 100 * failed_share}
    yield {"metric": "eer", **in_percent(estimate)}
    for metric, value in listed_measures(found).items():
        yield {"metric": metric, "value": np.nan if value is None else value}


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


def eer_entry(scores: Scores) -> dict[str, Any]:
    """The EER and its interval, as the columns of a row of results."""
    return {"metric": "eer", **in_percent(estimate_eer(scores))}
