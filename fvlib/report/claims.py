"""Verdicts as rows of results, and as the tables that show them. Only a table has the papers' effects."""

from collections.abc import Sequence

import pandas as pd

from fvlib.evaluation.measures import in_percent
from fvlib.plots.names import METRICS
from fvlib.replication.verdicts import Claim
from fvlib.report.headings import INTERVAL
from fvlib.report.rows import Row
from fvlib.report.tables import interval_text

CHANGES = "but the verdict is"


def main_verdicts(claims: Sequence[Claim], rehearsal: bool) -> tuple[list[Row], pd.DataFrame]:
    """Each claim as it was first tested, and every condition under which its verdict is another."""
    tests: dict[str, list[Claim]] = {}
    for claim in claims:
        tests.setdefault(claim.text, []).append(claim)
    rows, table = [], {}
    for text, (first, *others) in tests.items():
        rows.append(_row(first, rehearsal))
        table[text] = _cells(first, rehearsal) | {CHANGES: _changes(first, others, rehearsal)}
    return rows, _frame(table)


def every_verdict(claims: Sequence[Claim], rehearsal: bool) -> tuple[list[Row], pd.DataFrame]:
    """Each claim under each of its conditions."""
    texts = [claim.text for claim in claims]
    rows, table = [], {}
    for claim in sorted(claims, key=lambda claim: texts.index(claim.text)):
        rows.append(_row(claim, rehearsal))
        if claim.smallest is not None:
            rows.append(_labels(claim) | {"metric": "smallest-effect", "value": 100 * claim.smallest})
        condition = _condition(claim)
        label = f"{claim.text} [{condition}]" if condition else claim.text
        table[label] = _cells(claim, rehearsal)
    return rows, _frame(table)


def _changes(first: Claim, others: Sequence[Claim], rehearsal: bool) -> str:
    """Such as "inconclusive (equally tuned, cross-pairs)"."""
    conditions: dict[str, list[str]] = {}
    for claim in others:
        if (verdict := claim.verdict(rehearsal)) != first.verdict(rehearsal):
            conditions.setdefault(verdict, []).append(_condition(claim))
    return " and ".join(f"{verdict} ({'; '.join(where)})" for verdict, where in conditions.items())


def _condition(claim: Claim) -> str:
    condition = claim.condition
    if condition in METRICS:
        heading, _ = METRICS[condition]
        condition = heading.replace(" %", "")
    return ", ".join(filter(None, (condition, claim.protocol)))


def _labels(claim: Claim) -> Row:
    return {
        "variant": claim.text,
        "subset": claim.condition,
        "protocol": claim.protocol,
        "fingers": claim.fingers,
    }


def _row(claim: Claim, rehearsal: bool) -> Row:
    effect = in_percent(claim.effect) if claim.effect else {}
    return _labels(claim) | {"metric": "effect", "note": claim.verdict(rehearsal)} | effect


def _cells(claim: Claim, rehearsal: bool) -> dict[str, str]:
    effect = in_percent(claim.effect) if claim.effect else {}
    return {
        "verdict": claim.verdict(rehearsal),
        "effect": f"{effect['value']:.2f}" if effect else "",
        "effect (paper)": "not given" if claim.published is None else f"{claim.published:.2f}",
        "paper's effect in our interval": {True: "yes", False: "no", None: ""}[claim.holds_published],
        "smallest effect that would show": "" if claim.smallest is None else f"{100 * claim.smallest:.2f}",
        "effect" + INTERVAL: interval_text(effect["low"], effect["high"], ".2f") if effect else "",
    }


def _frame(table: dict[str, dict[str, str]]) -> pd.DataFrame:
    """With the intervals last, as in every table, and no column for a paper that gives no effect at all."""
    frame = pd.DataFrame.from_dict(table, orient="index")
    if (frame["effect (paper)"] == "not given").all():
        frame = frame.drop(columns=["effect (paper)", "paper's effect in our interval"])
    return frame[sorted(frame, key=lambda heading: heading.endswith(INTERVAL))]
