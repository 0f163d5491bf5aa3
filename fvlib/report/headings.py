"""What a table's headings say about its columns, in every form of the table."""

import pandas as pd

INTERVAL = ", 95% interval"


def is_published(heading: str) -> bool:
    return " (paper" in heading


def value_headings(table: pd.DataFrame) -> list[str]:
    """All but the intervals', which are shown with their values."""
    return [heading for heading in table if not heading.endswith(INTERVAL)]
