"""Results as rows of `results.csv`, and as tables beside the published values."""

import html
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from fvlib.methods import LABELS
from fvlib.storage import write_text

COLUMNS = (
    *("paper", "table", "database", "subset", "method", "metric", "value", "note"),
    *("stands_for", "protocol", "variant", "fingers", "low", "high"),
)
# Heading and number format. Any other metric is a count.
METRICS = {
    "eer": ("EER %", ".2f"),
    "d-prime": ("d′", ".2f"),
    "time": ("seconds", ".3g"),
    "accuracy": ("accuracy %", ".1f"),
    "vein-share": ("vein %", ".1f"),
}
LATEX_SYMBOLS = {"′": "$'$", "±": r"$\pm$", "°": r"$^\circ$"}


def published() -> pd.DataFrame:
    """The paper's own numbers."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), dtype={"table": str}, keep_default_na=False)


def results_frame(
    name: str, rows: Iterable[Mapping[str, object]], database: str, profile: str
) -> pd.DataFrame:
    """Rows of `results.csv` for the table called, say, `qin2019_table1` or `qin2019_shift_range`."""
    paper, _, table = name.partition("_")
    common = dict.fromkeys(COLUMNS, "") | {"paper": paper, "table": table.removeprefix("table")}
    common |= {"database": database, "stands_for": "hkpu", "fingers": "test"}
    frame = pd.DataFrame([common | dict(row) for row in rows], columns=COLUMNS)
    if profile == "quick":
        frame["note"] = ("rehearsal; " + frame["note"]).str.removesuffix("; ")
    return frame.astype({"value": float})


def read_results(path: Path) -> pd.DataFrame:
    """A run's `results.csv`, with everything but the values kept as text."""
    return pd.read_csv(path, dtype=str, keep_default_na=False).astype({"value": float})


def update_results(path: Path, results: pd.DataFrame) -> None:
    """Replace one table's rows in `results.csv`."""
    if path.exists():
        before = read_results(path)
        replaced = (before["paper"] == results["paper"][0]) & (before["table"] == results["table"][0])
        results = pd.concat([before[~replaced], results])
    write_csv(path, results.sort_values(["paper", "table"], kind="stable"))


def beside_published(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """One row for each value of the column `by`, with the paper's value beside each of ours that has one."""
    keys = ["paper", "table", "subset", "method", "metric"]
    both = results.merge(published()[[*keys, "value"]], on=keys, how="left", suffixes=("", "_paper"))
    varying = [c for c in ("subset", "protocol", "variant") if c != by and both[c].nunique() > 1]
    cells: dict[str, dict[str, str]] = {}
    for row in both.to_dict("records"):
        unit, digits = METRICS.get(row["metric"], (row["metric"], ",.0f"))
        heading = " ".join([*(row[column] for column in varying if row[column]), unit])
        line = cells.setdefault(LABELS.get(row[by], row[by]), {})
        line[heading] = format(row["value"], digits)
        if pd.notna(row["value_paper"]):
            line[f"{heading} (paper, HKPU)"] = format(row["value_paper"], digits)
    return pd.DataFrame.from_dict(cells, orient="index").reindex(list(cells)).fillna("")


def write_table(stem: Path, table: pd.DataFrame, caption: str, database: str) -> None:
    """CSV, Markdown and LaTeX, each of which names the database."""
    caption = f"{caption} Database: {database}."
    write_csv(stem.with_suffix(".csv"), table.reset_index(names="row").assign(database=database))
    markdown = table.to_markdown(disable_numparse=True, colalign=["left"] + ["right"] * table.shape[1])
    write_text(stem.with_suffix(".md"), f"{html.escape(caption, quote=False)}\n\n{markdown}\n")
    escaped = pd.DataFrame([caption]).style.format(escape="latex").hide().hide(axis=1).to_string().strip()
    latex = table.to_latex(escape=True, caption=escaped, column_format="l" + "r" * table.shape[1])
    write_text(stem.with_suffix(".tex"), latex.translate(str.maketrans(LATEX_SYMBOLS)))


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """A CSV file in which a spreadsheet runs nothing: a name that looks like a formula gets an apostrophe."""
    safe = frame.assign(database=frame["database"].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True))
    write_text(path, safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))
