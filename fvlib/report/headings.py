"""What a table's headings say about its columns, and how its numbers are shown, in every form of it."""

import re

import pandas as pd

INTERVAL = ", 95% interval"


def is_published(heading: str) -> bool:
    return " (paper" in heading


def with_minus_sign(cell: str) -> str:
    """A file's hyphen, which a spreadsheet needs, is too short to read as a sign."""
    return re.sub(r"^-(?=\d)", "−", cell)


def value_headings(table: pd.DataFrame) -> list[str]:
    """All but the intervals', which are shown with their values."""
    return [heading for heading in table if not heading.endswith(INTERVAL)]
