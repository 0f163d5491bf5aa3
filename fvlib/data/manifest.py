"""CSV manifests, as people and spreadsheets save them."""

import csv
import io
from pathlib import Path
from unicodedata import normalize

from fvlib.data.dataset import Dataset, Sample, finger_type, in_order
from fvlib.data.delimited import find_header, label
from fvlib.data.splits import PARTS
from fvlib.errors import InputError

COLUMNS = ("path", "finger", "session", "subject", "sample", "split", "mask", "finger_type")
FILES = ("path", "mask")
SPLIT_SPELLINGS = {"training": "train", "val": "validation", "valid": "validation", "testing": "test"}


def load_manifest(manifest: Path) -> Dataset:
    """One sample a row. Paths are relative to the manifest, and every label stays text."""
    rows = _rows(manifest)
    if not rows:
        raise InputError(f"{manifest.name} lists no images; add one row an image under its header")
    for column in ("path", "finger", "session", "subject", "split"):
        empty = [line for line, row in rows.items() if not row.get(column)]
        if empty and (column in ("path", "finger") or len(empty) < len(rows)):
            raise InputError(f"{manifest.name}, line {empty[0]}: the {column} is empty; fill it in")

    # "left-index" under two subjects is two fingers.
    pairs = {(row["finger"], row.get("subject")) for row in rows.values()}
    qualify = len(pairs) > len({finger for finger, _ in pairs})
    samples: dict[Path, Sample] = {}
    for line, row in rows.items():
        where, name = f"{manifest.name}, line {line}", row["path"].replace("\\", "/")
        path = _existing(manifest, name, where)
        if path in samples:
            raise InputError(f"{where}: {name} is listed twice; remove one row")
        split = row.get("split", "").lower()
        split = SPLIT_SPELLINGS.get(split, split)
        if split and split not in PARTS:
            raise InputError(f"{where}: unknown split {split!r}; use {', '.join(PARTS)}")
        hand, digit = finger_type(row.get("finger_type", ""))
        samples[path] = Sample(
            name,
            path,
            finger=f"{row['subject']}/{row['finger']}" if qualify else row["finger"],
            session=row.get("session") or "1",
            subject=row.get("subject", ""),
            sample=row.get("sample", ""),
            split=split,
            mask=_existing(manifest, row["mask"].replace("\\", "/"), where) if row.get("mask") else None,
            hand=hand,
            digit=digit,
        )
    return Dataset(manifest.stem, "manifest", in_order(samples.values()))


def _existing(manifest: Path, name: str, where: str) -> Path:
    """macOS spells an accented letter as two characters, and other systems as one."""
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if (path := manifest.parent / spelling).is_file():
            return path.resolve()
    raise InputError(f"{where}: there is no file {name!r}; paths are relative to the manifest")


def _rows(manifest: Path) -> dict[int, dict[str, str]]:
    """The filled rows under the header, by line number."""
    try:
        lines = io.StringIO(manifest.read_text(encoding="utf-8-sig")).readlines()
        if header := find_header(lines, ("path", "finger")):
            reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True)
            rows = ((header.line + reader.line_num, [cell.strip() for cell in line]) for line in reader)
            return _by_column(manifest, header.names, {number: row for number, row in rows if any(row)})
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{manifest.name} is not UTF-8 CSV text; save the manifest as 'CSV UTF-8'") from None
    raise InputError(f"{manifest.name} has no header with the columns path and finger; add one")


def _by_column(manifest: Path, header: list[str], body: dict[int, list[str]]) -> dict[int, dict[str, str]]:
    if repeated := [column for column in COLUMNS if header.count(column) > 1]:
        raise InputError(f"{manifest.name} has two {repeated[0]} columns; remove one")
    if long := [line for line, cells in body.items() if any(cells[len(header) :])]:
        raise InputError(
            f"{manifest.name}, line {long[0]}: more cells than the header has; quote any delimiter"
        )
    return {
        line: {
            name: cell if name in FILES else label(cell) for name, cell in zip(header, cells, strict=False)
        }
        for line, cells in body.items()
    }
