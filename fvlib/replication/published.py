"""The papers' own numbers."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fvlib.learning.fusion import FUSED


def published() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published.csv"), dtype={"table": str}, keep_default_na=False)


def published_eers(paper: str, tables: Iterable[str], subset: str) -> dict[str, float]:
    """Each method's EER in percent, from some of a paper's tables."""
    rows = published()
    chosen = (rows["paper"] == paper) & rows["table"].isin(tables) & (rows["subset"] == subset)
    return dict(rows[chosen & (rows["metric"] == "eer")][["method", "value"]].to_numpy().tolist())


def published_weights(database: str, subset: str) -> list[float]:
    """The weights of the sum in Qin et al. 2013's Table 3: a subset's own, else those for all fingers."""
    rows = (
        published()
        .query("method == 'fusion-sum' and table == '3'")
        .set_index(["database", "subset", "metric"])
    )
    subset = subset if (database, subset, "weight-sift") in rows.index else "all"
    return [rows["value"][database, subset, f"weight-{part}"] for part in FUSED]
