"""CSV manifests, as people and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from fvlib.data.dataset import Dataset, Sample, finger_type, in_order
from fvlib.data.labels.manifest_columns import (
    LABEL_LIKE,
    SOURCE_DIGEST,
    SPELLINGS,
    refuse_ignored_labels,
    roles_of,
)
from fvlib.data.splits import PARTS
from fvlib.errors import InputError
from fvlib.files.archives import file_size, open_file
from fvlib.files.text import SPREADSHEET_ERROR, Text, as_text, column_name, label

MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOKS = {".ods", ".xls", ".xlsx"}
LARGEST = 200_000_000  # bytes
DELIMITERS = ",;\t|"
HEAD = 100  # lines that may hold the header
FILES = ("path", "mask")
SPLIT_SPELLINGS = {"training": "train", "testing": "test", "eval": "test"} | dict.fromkeys(
    ("val", "valid", "dev"), "validation"
)

Row = dict[str, str]


@dataclass(frozen=True)
class Header:
    delimiter: str
    line: int  # counted from 1: titles and empty rows may come first
    names: list[str]  # empty for a column that is to be left unused

    @property
    def roles(self) -> list[str]:
        return roles_of(self.names)


def is_manifest(path: Path) -> bool:
    """Whether a file has a header that pairs paths with anything like a label."""
    with suppress(InputError, OSError):
        header = _header(manifest_text(path))
        unknown = [name for name, role in zip(header.names, header.roles, strict=True) if not role]
        return bool({"finger", "subject"} & set(header.roles)) or any(map(LABEL_LIKE.search, unknown))
    return False


def load_manifest(manifest: Path) -> Dataset:
    """One sample a row. Paths are relative to the manifest, and every label stays text."""
    text = manifest_text(manifest)
    header = _header(text)
    if "finger" not in header.roles:
        raise InputError(
            f"{text.name} has no finger column, only {', '.join(filter(None, header.names))}; "
            "give that name to the column that tells the fingers apart"
        )
    rows = dict(_rows(text, header))
    _refuse_gaps(text.name, rows)
    fingers = _fingers(text.name, rows)
    samples: dict[Path, Sample] = {}
    for (line, row), finger in zip(rows.items(), fingers, strict=True):
        where = f"{text.name}, line {line}"
        sample = _sample(manifest, row, finger, where)
        if samples.setdefault(Path(str(sample.source)), sample) is not sample:
            raise InputError(f"{where}: {sample.name} is listed twice; remove one row")
    unused = [name for name, role in zip(header.names, header.roles, strict=True) if name and not role]
    others = {name: [row.get(name, "") for row in rows.values()] for name in unused}
    refuse_ignored_labels(text.name, others, fingers, [sample.session for sample in samples.values()])
    return Dataset(manifest.stem, "manifest", in_order(samples.values()), notes=_notes(header, unused))


def manifest_text(manifest: Path) -> Text:
    if manifest.suffix.lower() in WORKBOOKS:
        raise InputError(f"{manifest.name} is a workbook; save it as CSV, and name that")
    if file_size(manifest) > LARGEST:
        raise InputError(
            f"{manifest.name} is over 200 MB, and so no manifest; name a folder or a zip archive"
        )
    with open_file(manifest) as file:
        return as_text(manifest.name, file.read())


def _header(text: Text) -> Header:
    """The first line that names the path and the finger, else the first that names the path among others."""
    head = list(islice(text.lines(), HEAD))
    found = []
    for delimiter in DELIMITERS:
        for line, cells in split_cells(text.name, head, delimiter):
            names = [_heading_name(cell, place) for place, cell in enumerate(cells)]
            if "path" in roles_of(names) and sum(map(bool, names)) > 1:
                found.append(Header(delimiter, line, names))
    if not found:
        raise InputError(f"{text.name} has no header with the columns path and finger; add one")
    return min(found, key=lambda header: ("finger" not in header.roles, header.line))


def _heading_name(cell: str, place: int) -> str:
    """`#` leaves a column unused, but before the first it only marks the line as the header."""
    if cell == SOURCE_DIGEST:
        return cell
    return "" if place > 0 and cell.startswith("#") else column_name(cell)


def split_cells(file: str, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}; save it as CSV") from None


def _rows(text: Text, header: Header) -> Iterator[tuple[int, Row]]:
    """The filled rows under the header, with their line numbers."""
    if repeated := [column for column in SPELLINGS if header.names.count(column) > 1]:
        raise InputError(f"{text.name} has two {repeated[0]} columns; remove one")
    keys = [role or name for role, name in zip(header.roles, header.names, strict=True)]
    for line, cells in split_cells(text.name, text.lines(), header.delimiter):
        if line > header.line and any(cells):
            if any(cells[len(keys) :]):
                raise InputError(
                    f"{text.name}, line {line}: more cells than the header has; quote any delimiter"
                )
            row = {key: cell if key in FILES else label(cell) for key, cell in zip(keys, cells, strict=False)}
            yield line, row


def _refuse_gaps(file: str, rows: dict[int, Row]) -> None:
    if not rows:
        raise InputError(f"{file} lists no images; add one row an image under its header")
    for column in ("path", "finger", "session", "subject", "split", "hand"):
        empty = [line for line, row in rows.items() if not row.get(column)]
        if empty and (column in ("path", "finger") or len(empty) < len(rows)):
            raise InputError(f"{file}, line {empty[0]}: the {column} is empty; fill it in")
        for line, row in rows.items():
            if SPREADSHEET_ERROR.fullmatch(row.get(column, "")):
                raise InputError(f"{file}, line {line}: the {column} is {row[column]}; mend that formula")


def _fingers(file: str, rows: dict[int, Row]) -> list[str]:
    """`index` under two hands, or under two subjects, is two fingers."""
    fingers = [row["finger"] for row in rows.values()]
    for column in ("finger_type", "hand", "subject"):
        owners = [row.get(column, "") for row in rows.values()]
        pairs = set(zip(fingers, owners, strict=True)) if all(owners) else set()
        if len(pairs) > len(set(fingers)):
            fingers = [f"{owner}/{finger}" for owner, finger in zip(owners, fingers, strict=True)]
    for labels in (fingers, [row.get("session", "") for row in rows.values()]):
        spellings: dict[str, str] = {}
        for line, name in zip(rows, labels, strict=True):
            first = spellings.setdefault(name.casefold().rstrip(".,;"), name)
            if first != name:
                raise InputError(
                    f"{file}, line {line}: {name!r} and {first!r} may be one label; spell them alike"
                )
    return fingers


def _sample(manifest: Path, row: Row, finger: str, where: str) -> Sample:
    name = row["path"].replace("\\", "/")
    split = row.get("split", "").lower()
    split = SPLIT_SPELLINGS.get(split, split)
    if split and split not in PARTS:
        raise InputError(f"{where}: unknown split {split!r}; use {', '.join(PARTS)}")
    hand, digit = finger_type(f"{row.get('finger_type', '')} {row.get('hand', '')}")
    return Sample(
        name,
        _existing(manifest, name, where),
        finger,
        session=row.get("session") or "1",
        subject=row.get("subject", ""),
        sample=row.get("sample", ""),
        split=split,
        mask=_existing(manifest, row["mask"].replace("\\", "/"), where) if row.get("mask") else None,
        hand=hand,
        digit=digit,
        source_digest=row.get(SOURCE_DIGEST, ""),
    )


def _existing(manifest: Path, name: str, where: str) -> Path:
    """macOS spells an accented letter as two characters, and other systems as one."""
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if (path := manifest.parent / spelling).is_file() or file_size(path) >= 0:
            return path.resolve()
    garbled = "" if name.isascii() else ". If that name is garbled, save the manifest as 'CSV UTF-8'"
    raise InputError(f"{where}: there is no file {name!r}; paths are relative to the manifest{garbled}")


def _notes(header: Header, unused: list[str]) -> tuple[str, ...]:
    pairs = zip(header.names, header.roles, strict=True)
    taken = ", ".join(f"{name} as the {role}" for name, role in pairs if role not in ("", name))
    notes = []
    if taken:
        notes.append(f"Took {taken}.")
    if unused:
        notes.append(f"Columns not used: {', '.join(unused)}.")
    return tuple(notes)
