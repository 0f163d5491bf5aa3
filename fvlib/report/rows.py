"""Rows of results that several notebooks make."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fvlib.evaluation.intervals import Estimate, difference, estimate_eer
from fvlib.evaluation.measures import field_measures, in_percent
from fvlib.evaluation.scores import Scores
from fvlib.report.tables import interval_text
from fvlib.verdicts import Claim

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


def claim_rows(claims: Sequence[Claim], rehearsal: bool) -> tuple[list[Row], pd.DataFrame]:
    """The rows, and the table to show them in. Only the table has the papers' effects."""
    rows, table = [], {}
    for claim in claims:
        effect = in_percent(claim.effect) if claim.effect else {}
        rows.append({"variant": claim.text, "metric": "effect", "note": claim.verdict(rehearsal), **effect})
        table[claim.text] = {
            "verdict": claim.verdict(rehearsal),
            "effect": f"{effect['value']:.2f}" if effect else "",
            "effect (paper)": "not given" if claim.published is None else f"{claim.published:.2f}",
            "effect, 95% interval": interval_text(effect["low"], effect["high"], ".2f") if effect else "",
        }
    return rows, pd.DataFrame.from_dict(table, orient="index")
