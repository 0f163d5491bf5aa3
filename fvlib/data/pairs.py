"""A user's list of pairs of images, as people and spreadsheets save it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np

from fvlib.arrays import IntArray
from fvlib.data.dataset import Sample
from fvlib.data.labels.manifest import DELIMITERS, HEAD, manifest_text, split_cells
from fvlib.errors import InputError
from fvlib.files.text import Text, column_name

SIDES = (
    re.compile(r"(gallery|enrol+(ed|ment)?|ref(erence)?)(_\w+)?"),
    re.compile(r"(probe|query|test)(_\w+)?"),
)
PairList = str | Path | Iterable[Sequence[str | Path]]


class _Names:
    """Finds a sample by its path within the dataset, or by its whole path."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        whole = {_cleaned(s.source): i for i, s in enumerate(samples) if isinstance(s.source, Path)}
        self.exact = whole | {_cleaned(sample.name): i for i, sample in enumerate(samples)}
        self.any_case: dict[str, int | None] = {}
        for name, index in self.exact.items():
            self.any_case[name.casefold()] = None if name.casefold() in self.any_case else index

    def find(self, cell: str | Path) -> int | None:
        if isinstance(cell, str) and cell in self.exact:
            return self.exact[cell]
        name = _cleaned(cell)
        return self.exact.get(name, self.any_case.get(name.casefold()))


def read_pairs(source: PairList, samples: Sequence[Sample]) -> IntArray:
    """Rows of (gallery, probe) indices, from a CSV file with those two columns or from pairs of names."""
    names = _Names(samples)
    if isinstance(source, str | Path):
        if not Path(source).is_file():
            raise InputError(f"there is no file of pairs {str(source)!r}; check the path")
        text = manifest_text(Path(source))
        title, unit, rows = text.name, "line", _rows(text, names)
    else:
        title, unit, rows = "the list of pairs", "pair", enumerate(source, start=1)
    pairs: dict[tuple[int | None, ...], int] = {}
    for line, cells in rows:
        where = f"{title}, {unit} {line}"
        if len(cells) != 2 or not all(cells):
            raise InputError(f"{where}: give two images, the gallery's and the probe")
        pair = tuple(map(names.find, cells))
        if None in pair:
            raise InputError(
                f"{where}: the dataset has no image {str(cells[pair.index(None)])!r}; "
                f"paths are relative to it, as {samples[0].name!r} is"
            )
        if pair[0] == pair[1]:
            raise InputError(f"{where}: an image is paired with itself, and would match perfectly; remove it")
        if pairs.setdefault(pair, line) != line:
            raise InputError(f"{where} repeats {unit} {pairs[pair]}, and would count twice; remove one")
    if not pairs:
        raise InputError(f"{title} has no pairs; add a row of gallery,probe for each")
    return np.array(list(pairs), np.int32)


def _rows(text: Text, names: _Names) -> Iterator[tuple[int, Sequence[str | Path]]]:
    delimiter, first, columns = _layout(text, names)
    for line, cells in split_cells(text.name, text.lines(), delimiter):
        if line >= first and any(cells):
            yield line, [cells[column] for column in columns if column < len(cells)]


def _layout(text: Text, names: _Names) -> tuple[str, int, list[int]]:
    """The delimiter, the first line of pairs, and the two columns: by a header, else by what they hold."""
    head = list(islice(text.lines(), HEAD))
    readings = {delimiter: list(split_cells(text.name, head, delimiter)) for delimiter in DELIMITERS + " "}
    for delimiter, rows in readings.items():
        for (line, cells), (_, below) in zip(rows, _next_filled(rows), strict=True):
            found = [[n for n, c in enumerate(cells) if side.fullmatch(column_name(c))] for side in SIDES]
            is_title = delimiter == " " and len(cells) != len(below)
            if all(found) and not is_title and all(names.find(cell) is None for cell in cells):
                return delimiter, line + 1, [_of_images(columns, below, names) for columns in found]
    for delimiter, rows in readings.items():
        for _, cells in rows:
            if len(columns := [n for n, cell in enumerate(cells) if names.find(cell) is not None]) == 2:
                _refuse_other_header(text, rows, columns)
                return delimiter, 1, columns
    raise InputError(f"{text.name} has no header with the columns gallery and probe; add one")


def _next_filled(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    return [next((row for row in rows[n + 1 :] if any(row[1])), (0, [])) for n in range(len(rows))]


def _of_images(columns: list[int], row: list[str], names: _Names) -> int:
    """Beside `gallery_path` there may be a `gallery_id`."""
    return next((n for n in columns if n < len(row) and names.find(row[n]) is not None), columns[0])


def _refuse_other_header(text: Text, rows: list[tuple[int, list[str]]], columns: list[int]) -> None:
    """Other headings would not say which side is which. Every line of a file with none names images."""
    line, cells = next(row for row in rows if any(row[1]))
    if not any(re.search(r"[./\\]", cells[column]) for column in columns if column < len(cells)):
        raise InputError(f"{text.name}, line {line}: head the two columns of images gallery and probe")


def _cleaned(name: str | Path) -> str:
    """macOS spells an accented letter as two characters, and Windows a slash backwards."""
    return normalize("NFC", str(name)).strip().replace("\\", "/").removeprefix("./")
