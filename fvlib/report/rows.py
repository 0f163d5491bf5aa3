"""Rows of results that several notebooks make."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fvlib.evaluation.intervals import Estimate, Interval, difference, estimate_eer, mean_estimate
from fvlib.evaluation.measures import field_measures, in_percent, listed_measures
from fvlib.evaluation.scores import Scores

Row = dict[str, Any]


def rows_of(results: Any, levels: str, **columns: object) -> list[Row]:
    """Rows for `Run.table`, from results in dicts within dicts.

    Parameters
    ----------
    results : at the bottom are `Scores`, which give their EER, rates with an interval, plain numbers,
        or what `measure_rows` yields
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
    if isinstance(results, Iterator):
        return [columns | row for row in results]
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


def paired_rows(variants: Mapping[str, Sequence[Mapping[str, Estimate]]]) -> list[Row]:
    """Two EERs, and how much higher the second is. Each variant has two sets of estimates by protocol."""
    rows = []
    for variant, (reference, other) in variants.items():
        for protocol, after in other.items():
            before = reference[protocol]
            values = {"eer-before": before, "eer-after": after, "eer-difference": difference(after, before)}
            rows += rows_of(values, "metric", variant=variant, protocol=protocol)
    return rows


def halves_rows(results: pd.DataFrame, metrics: Sequence[str]) -> list[Row]:
    """Means over the halves, from `fuse_halves`' rows with their `stands_for`, `subset` and `variant`."""
    keys, rows = ["stands_for", "subset", "method", "variant"], []
    for labels, halves in results.groupby(keys, sort=False):
        columns = dict(zip(keys, labels, strict=True))
        columns["protocol"] = f"database-{columns['stands_for']}"
        columns["fingers"] = "test" if columns["subset"] == "test-fingers" else "all"
        means = {
            metric: mean_estimate(list(halves["estimate"])) if metric == "eer" else halves[metric].mean()
            for metric in metrics
        }
        rows += rows_of(means, "metric", **columns)
    return rows
