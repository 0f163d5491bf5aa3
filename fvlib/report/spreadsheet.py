"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from fvlib.storage import write_text
from fvlib.text import inert


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """A name that looks like a formula gets an apostrophe."""

    def as_text(cell: object) -> object:
        return (
            inert(cell) if isinstance(cell, str) and not re.fullmatch(r"-[\d.,]+(e[+-]\d+)?", cell) else cell
        )

    safe = frame.apply(lambda column: column if is_numeric_dtype(column) else column.map(as_text))
    write_text(path, safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))
