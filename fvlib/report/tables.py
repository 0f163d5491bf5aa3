"""Results as tables, beside the published values."""

import html
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fvlib.evaluation.measures import FAR_PERCENTS
from fvlib.experiments import GLOBAL
from fvlib.learning.fusion import FUSED
from fvlib.methods import LABELS
from fvlib.report.spreadsheet import write_csv
from fvlib.storage import write_text

INTERVAL = ", 95% interval"
# Heading and number format. Any other metric is a count.
METRICS = {
    "eer": ("EER %", ".2f"),
    "d-prime": ("d′", ".2f"),
    "time": ("seconds", ".3g"),
    "accuracy": ("accuracy %", ".1f"),
    "vein-share": ("vein %", ".1f"),
    "step-accuracy": ("each step, accuracy %", ".1f"),
    "saturated": ("pixels at 0 or 255, %", ".1f"),
    "average-precision": ("average precision %", ".1f"),
    "dice": ("Dice %", ".1f"),
    "cldice": ("clDice %", ".1f"),
    "connectivity": ("connectivity %", ".1f"),
    "connectivity-at-true-size": ("connectivity % at the true size", ".1f"),
    "dice-at-true-size": ("Dice % at the true size", ".1f"),
    "cldice-at-true-size": ("clDice % at the true size", ".1f"),
    "margin": ("margin", ".1f"),
    "eer-before": ("our reading, EER %", ".2f"),
    "eer-after": ("the other, EER %", ".2f"),
    "eer-difference": ("difference, points", ".2f"),
    "eer-spread": ("standard deviation over seeds", ".2f"),
    "rank-correlation": ("Spearman's ρ", ".2f"),
    **{f"frr-at-{far:g}": (f"FRR % at FAR {far:g}%", ".2f") for far in FAR_PERCENTS},
    "rank-1": ("rank-1 %", ".2f"),
    "failure-to-acquire": ("not acquired %", ".2f"),
    "distance-threshold": ("threshold", ".4f"),
    "test-far": ("test FAR %", ".2f"),
    "test-frr": ("test FRR %", ".2f"),
    "scale": ("scale, pixels", ".3g"),
    "detector-threshold": ("threshold", ".3g"),
    "gar": ("GAR %", ".2f"),
    "far": ("FAR %", ".4f"),
    "gar-at-1": ("GAR % at FAR 1%", ".2f"),
    **{f"weight-{part}": (part.replace("sift", "SIFT"), ".2f") for part in FUSED},
}
ROW_LABELS = LABELS | {
    GLOBAL: "Difference curvature, matched globally",
    "fusion-sum-published": "Weighted sum, published weights",
    "ntust-scores": "Scores supplied with database B",
    "vote": "The seven baselines' vote",
    "second-observer": "The second observer",
    "A": "As database A",
    "B": "As database B",
}
PAPER_DATABASES = {"hkpu": "HKPU", "A": "database A", "B": "database B"}
LATEX_SYMBOLS = {"′": "$'$", "±": r"$\pm$", "°": r"$^\circ$", "−": "$-$", "ρ": r"$\rho$", "×": r"$\times$"}


def published() -> pd.DataFrame:
    """The papers' own numbers."""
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


def beside_published(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """One row for each value of the columns in `by`, with the paper's value beside ours where it has one.

    A variant is not the paper's experiment, and so has none.
    """
    keys, labels = ["paper", "table", "stands_for", "subset", "method", "metric", "variant"], by.split()
    paper = published().rename(columns={"database": "stands_for"}).assign(variant="")
    both = results.merge(paper[[*keys, "value"]], on=keys, how="left", suffixes=("", "_paper"))
    columns = ("subset", "variant") if "stands_for" in labels else ("subset", "protocol", "variant")
    varying = [column for column in columns if column not in labels and both[column].nunique() > 1]
    cells: dict[str, dict[str, str]] = {}
    for row in both.to_dict("records"):
        unit, digits = METRICS.get(row["metric"], (row["metric"], ",.0f"))
        heading = " ".join([*(row[column] for column in varying if row[column]), unit])
        line = cells.setdefault(row_label(row[column] for column in labels), {})
        line[heading] = (
            format(row["value"], digits) if pd.notna(row["value"]) else row["note"].split("; ")[-1]
        )
        if pd.notna(row["low"]):
            line[heading + INTERVAL] = interval_text(row["low"], row["high"], digits)
        if pd.notna(row["value_paper"]):
            where = "" if "stands_for" in labels else f", {PAPER_DATABASES[row['stands_for']]}"
            line[f"{heading} (paper{where})"] = format(row["value_paper"], digits)
    headings = sorted(_merged(cells.values()), key=lambda heading: heading.endswith(INTERVAL))
    return pd.DataFrame.from_dict(cells, orient="index").reindex(list(cells), columns=headings).fillna("")


def interval_text(low: float, high: float, digits: str) -> str:
    """With a true minus sign, which a spreadsheet does not take for the start of a formula."""
    return f"{low:{digits}} to {high:{digits}}".replace("-", "−")


def with_intervals_inline(table: pd.DataFrame) -> pd.DataFrame:
    """For reading: each interval in brackets after its value, and not in a column of its own."""
    intervals = [heading for heading in table if heading.endswith(INTERVAL)]
    inline = table.drop(columns=intervals)
    for heading in intervals:
        values = inline[heading.removesuffix(INTERVAL)].str.replace("-", "−")
        inline[heading.removesuffix(INTERVAL)] = values + table[heading].map(
            lambda text: text and f" ({text})"
        )
    return inline


def row_label(names: Iterable[str]) -> str:
    return ": ".join(ROW_LABELS.get(name, name) for name in names)


def _merged(orders: Iterable[Iterable[str]]) -> list[str]:
    """All the names, each one after the name that first preceded it."""
    merged: list[str] = []
    for order in orders:
        place = 0
        for name in order:
            if name not in merged:
                merged.insert(place, name)
            place = merged.index(name) + 1
    return merged


def write_table(stem: Path, table: pd.DataFrame, caption: str, database: str) -> None:
    """CSV, Markdown and LaTeX, each of which names the database."""
    brackets = " In brackets: 95% intervals." * any(heading.endswith(INTERVAL) for heading in table)
    caption = f"{caption}{brackets} Database: {database}."
    write_csv(stem.with_suffix(".csv"), table.reset_index(names="row").assign(database=database))
    table = with_intervals_inline(table)
    plain = table.rename(index=lambda name: html.escape(name, quote=False).replace("|", r"\|"))
    markdown = plain.to_markdown(disable_numparse=True, colalign=["left"] + ["right"] * table.shape[1])
    write_text(stem.with_suffix(".md"), f"{html.escape(caption, quote=False)}\n\n{markdown}\n")
    escaped = pd.DataFrame([caption]).style.format(escape="latex").hide().hide(axis=1).to_string().strip()
    latex = table.to_latex(escape=True, caption=escaped, column_format="l" + "r" * table.shape[1])
    write_text(stem.with_suffix(".tex"), latex.translate(str.maketrans(LATEX_SYMBOLS)))
