"""Reading anyone's scores, also after a spreadsheet has saved them again."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fvlib.arrays import FloatArray
from fvlib.data.dataset import Sample
from fvlib.data.delimited import find_header, label
from fvlib.errors import InputError
from fvlib.evaluation.scores import Scores, scores_of_pairs

REQUIRED = GALLERY, PROBE, SCORE = "bio_ref_subject_id", "probe_subject_id", "score"
KEYS = ("probe_key", "probe_template_id", "probe_reference_id")
HEAD, ROWS = 100, 500_000  # lines that may hold the header, and lines at a time
NUMBER = r"[-+−]?(\d*[.,]?\d+\.?([eE][-+]?\d+)?|inf|nan)"


def read_labelled(path: Path, are_distances: bool) -> Scores:
    """bob's CSV or four-column file. Each enrolled finger and each probe becomes a sample."""
    numbers: dict[tuple[str, str | None], int] = {}

    def numbered(fingers: pd.Series, keys: pd.Series | None) -> np.ndarray:
        # Labels repeat, so each distinct one is cleaned once.
        finger, spellings = pd.factorize(fingers)
        image, images = ([0], [None]) if keys is None else pd.factorize(keys)
        places, distinct = pd.factorize(finger * len(images) + image)
        names = [label(name) for name in spellings[distinct // len(images)]]
        if "" in names:
            line = fingers.index[np.argmax(places == names.index(""))]
            raise InputError(f"{path.name}, line {line}: a subject is empty; fill it in")
        images = np.asarray(images, object)[distinct % len(images)]
        found = [numbers.setdefault(pair, len(numbers)) for pair in zip(names, images, strict=True)]
        return np.array(found, np.int32)[places]

    distances: list[FloatArray] = [np.empty(0)]
    pairs = [np.empty((0, 2), np.int32)]
    with _readable(path):
        for rows in _tables(path):
            key = next((rows[name] for name in KEYS if name in rows), None)
            key = rows.index.astype(str) if key is None else key
            distances.append(_distances(rows[SCORE], path, are_distances))
            pairs.append(np.stack([numbered(rows[GALLERY], None), numbered(rows[PROBE], key)], axis=1))
    samples = [Sample(key or "", path, finger) for finger, key in numbers]
    finger, images = pd.factorize(np.array([s.finger for s in samples], object))[0], np.concatenate(pairs)
    same = finger.astype(np.int32)[images[:, 0]] == finger.astype(np.int32)[images[:, 1]]
    return scores_of_pairs(np.concatenate(distances), images, same, samples, unordered=False)


def read_unlabelled(path: Path, are_distances: bool) -> FloatArray:
    """One of PyEER's two files: the score comes last on each line."""
    distances: list[FloatArray] = [np.empty(0)]
    done, started, heading = 0, False, ""
    with _readable(path), path.open(encoding="utf-8-sig") as file:
        while lines := list(islice(file, ROWS)):
            last = (line.replace(";", " ").rstrip(' ,"\t\n').rsplit(None, 1) for line in lines)
            cells = {number: words[-1].lstrip('"') for number, words in enumerate(last, done + 1) if words}
            while cells and not started:  # a title or a heading has no digit
                number, cell = next(iter(cells.items()))
                if not (started := bool(re.search(r"\d|^[-+]?(nan|inf)$", cell, re.IGNORECASE))):
                    del cells[number]
                    heading = lines[number - done - 1].rstrip(' ,"\t\n')
            if re.search(r"\S,\S", heading) and any("," in cell for cell in cells.values()):
                raise InputError(
                    f"{path.name}'s heading has commas between columns, so a comma in a row may be a "
                    "decimal mark or not; keep only the column of scores"
                )
            distances.append(_distances(pd.Series(cells, dtype=object), path, are_distances))
            done += len(lines)
    return np.concatenate(distances)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(
            f"{path.name} has uneven rows ({str(error).split(': ')[-1].strip()}); mend them"
        ) from None


def _tables(path: Path) -> Iterator[pd.DataFrame]:
    """The filled rows, by line number."""
    if path.exists() and not path.is_file():  # a pipe would lose the lines that show the layout
        raise InputError(f"{path} is not a plain file; save the scores in one, and name that")
    with path.open(encoding="utf-8-sig") as file:
        delimiter, skipped, names = _layout(list(islice(file, HEAD)), path)
    if repeated := [name for name in REQUIRED if names.count(name) > 1]:
        raise InputError(f"{path.name} has two {repeated[0]} columns; remove one")
    # One column more than the header has shows any row that is too long.
    columns = [name if name and names.count(name) == 1 else f"#{i}" for i, name in enumerate(names)] + ["#"]
    options: dict[str, Any] = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    options["dtype"] = object  # 001 and 1 are two fingers
    with pd.read_csv(
        path,
        sep=delimiter,
        skiprows=skipped,
        names=columns,
        index_col=False,
        chunksize=ROWS,
        encoding="utf-8-sig",
        **options,
    ) as chunks:
        for rows in chunks:
            rows.index += skipped + 1
            if (long := rows["#"] != "").any():
                raise InputError(f"{path.name}, line {long.idxmax()}: too many cells; quote any delimiter")
            yield rows[(rows[SCORE] != "") | (rows[GALLERY] != "") | (rows[PROBE] != "")]


def _layout(head: list[str], path: Path) -> tuple[str, int, list[str]]:
    """The delimiter, the number of lines before the scores, and the columns' names."""
    if header := find_header(head, REQUIRED):
        return header.delimiter, header.line, header.names
    for number, line in enumerate(head):
        for delimiter in (r"\s+", ";", ","):
            cells = line.split() if len(delimiter) > 1 else next(csv.reader([line], delimiter=delimiter), [])
            if len(cells) == 4 and re.fullmatch(NUMBER, cells[3].strip(' "'), re.IGNORECASE):
                return delimiter, number, [GALLERY, PROBE, KEYS[0], SCORE]
        if re.search(r"[\d#]", line) and not line.startswith("#"):
            break  # no title or comment, but a damaged row, which must not be skipped
    raise InputError(
        f"{path.name} has neither a header with {', '.join(REQUIRED)} nor four columns throughout; "
        "for PyEER's format, name the genuine file and then the impostor file"
    )


def _distances(cells: pd.Series, path: Path, are_distances: bool) -> FloatArray:
    """`nan`, and the infinity that is least alike, mark a failure to acquire."""
    try:
        values = cells.to_numpy(object).astype(np.float64)
    except ValueError:
        cleaned = cells.map(lambda cell: label(cell).replace("−", "-"))
        if (wrong := ~cleaned.str.fullmatch(NUMBER, case=False)).any():
            raise InputError(
                f"{path.name}, line {wrong.idxmax()}: {cells[wrong.idxmax()]!r} is not a score; "
                "write a number, or nan for a failure"
            ) from None
        if (commas := cleaned.str.contains(",")).any() and cleaned.str.contains(".", regex=False).any():
            raise InputError(
                f"{path.name}, line {commas.idxmax()}: {cells[commas.idxmax()]!r} has a comma, and other "
                "scores have points; use one decimal mark and no thousands separator"
            ) from None
        values = cleaned.str.replace(",", ".").to_numpy(object).astype(np.float64)
    distances = values if are_distances else 0 - values
    if (perfect := distances == -np.inf).any():
        raise InputError(
            f"{path.name}, line {cells.index[perfect.argmax()]}: an infinite score would be the most alike; "
            "write nan for a failure, and see --distances"
        )
    return np.where(np.isnan(distances), np.inf, distances)
