"""Delimited text, as people and spreadsheets save it."""

import csv
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from unicodedata import normalize


@dataclass(frozen=True)
class Header:
    delimiter: str
    line: int  # counted from 1: titles and empty rows may come first
    names: list[str]


def find_header(lines: Sequence[str], required: Collection[str]) -> Header | None:
    """The first line that names the required columns, in any case, and the delimiter that shows it."""
    for delimiter in ",;\t":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            if set(required) <= set(names := [cell.strip().lower() for cell in cells]):
                return Header(delimiter, reader.line_num, names)
    return None


def label(cell: str) -> str:
    """Labels that look alike are one: a no-break space or a full-width digit must not split a finger."""
    return " ".join(normalize("NFKC", cell).split())


def inert(text: str) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text
