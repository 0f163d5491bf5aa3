"""A score file as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from fvlib.errors import InputError
from fvlib.files.text import Text
from fvlib.score_files.cells import is_number

ROWS = 200_000  # lines at a time
SUMMARY = re.compile(r"(grand )?total|sum|average|mean|median|std|stdev|count|合计|总计|平均值?")
SUMMARY_ROWS = 10  # at the end of a file, where a spreadsheet has its totals
csv.field_size_limit(2**30)  # one line may hold every score


@dataclass(frozen=True)
class Table:
    text: Text
    delimiter: str
    width: int
    heading: list[str]  # empty where there is none
    skipped: int  # lines before the scores

    @property
    def name(self) -> str:
        return self.text.name

    def chunks(self, ragged: bool = False) -> Iterator[pd.DataFrame]:
        """The filled rows, by line number. With `ragged`, names may hold spaces, so rows align at the end."""
        rows = split_lines(islice(self.text.lines(), self.skipped, None), self.delimiter)
        done = self.skipped
        while chunk := list(islice(rows, ROWS)):
            for place, row in enumerate(chunk):
                if len(row) != self.width:
                    chunk[place] = self._fitted(trimmed(row), done + place + 1, ragged)
            cells = np.array(chunk, object)
            lines = done + 1 + np.arange(len(chunk))
            filled = (cells != "").any(axis=1) & (cells != self._line_above()).any(axis=1)
            done += len(chunk)
            if filled.any():
                frame = pd.DataFrame(cells[filled], lines[filled], dtype=object)
                self._refuse_summary(frame[0])
                yield frame

    def _line_above(self) -> np.ndarray:
        """The heading as it is written, which comes again where two files were joined."""
        lines = islice(self.text.lines(), self.skipped - 1, self.skipped) if self.heading else []
        cells = [cell for row in split_lines(lines, self.delimiter) for cell in row]
        is_usable = len(cells) == self.width and not all(map(is_number, cells))
        return np.array(cells if is_usable else [""] * self.width, object)

    def _refuse_summary(self, first_cells: pd.Series) -> None:
        for line, cell in first_cells.tail(SUMMARY_ROWS).items():
            if SUMMARY.fullmatch(cell.strip(" :").lower()) and (first_cells == cell).sum() == 1:
                raise InputError(f"{self.name}, line {line}: {cell!r} seems to sum up the rows; remove it")

    def _fitted(self, row: list[str], line: int, ragged: bool) -> list[str]:
        missing = [""] * (self.width - len(row))
        if not row or (len(row) != self.width and re.match(r"#(?![A-Z])", row[0])):
            return [""] * self.width
        if ragged and self.delimiter != "," and not self.heading and not is_number(row[0]):
            return missing + row[-self.width :]
        if len(row) > self.width:
            raise InputError(f"{self.name}, line {line}: too many cells; quote any delimiter")
        return row + missing


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip(" ,\n") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def trimmed(row: list[str]) -> list[str]:
    while row and not row[-1].strip():
        row.pop()
    return row
