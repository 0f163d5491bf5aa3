"""A run's `results.csv`: every number, one to a row."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from fvlib.files.storage import write_text
from fvlib.files.text import inert

COLUMNS = (
    *("paper", "table", "database", "subset", "method", "metric", "value", "note"),
    *("stands_for", "protocol", "variant", "fingers", "low", "high"),
)
NUMBERS = ("value", "low", "high")


def results_frame(
    name: str, rows: Iterable[Mapping[str, object]], database: str, profile: str
) -> pd.DataFrame:
    """Rows of `results.csv` for the table called, say, `qin2019_table1` or `qin2019_shift_range`."""
    paper, _, table = name.partition("_")
    common = dict.fromkeys(COLUMNS, "") | dict.fromkeys(NUMBERS, np.nan)
    common |= {"paper": paper, "table": table.removeprefix("table")}
    common |= {"database": database, "stands_for": "hkpu" * (paper == "qin2019"), "fingers": "test"}
    frame = pd.DataFrame([common | dict(row) for row in rows], columns=COLUMNS)
    frame.loc[frame["value"].isna() & (frame["note"] == ""), "note"] = "not measurable"
    if profile == "quick":
        frame["note"] = ("rehearsal; " + frame["note"]).str.removesuffix("; ")
    return frame.astype(dict.fromkeys(NUMBERS, float))


def read_results(path: Path) -> pd.DataFrame:
    """A run's `results.csv`, with everything but the values kept as text. A missing value has a note."""
    text = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=dict.fromkeys(NUMBERS, ""))
    return text.astype(dict.fromkeys(NUMBERS, float))


def update_results(path: Path, results: pd.DataFrame) -> None:
    """Replace one table's rows in `results.csv`."""
    if path.exists():
        before = read_results(path)
        replaced = (before["paper"] == results["paper"][0]) & (before["table"] == results["table"][0])
        results = pd.concat([before[~replaced], results])
    write_csv(path, results.sort_values(["paper", "table"], kind="stable"))


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Safe to open in a spreadsheet: a name that looks like a formula gets an apostrophe."""

    def as_text(cell: object) -> object:
        return (
            inert(cell) if isinstance(cell, str) and not re.fullmatch(r"-[\d.,]+(e[+-]\d+)?", cell) else cell
        )

    safe = frame.apply(lambda column: column if is_numeric_dtype(column) else column.map(as_text))
    write_text(path, safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))
