"""A score file's cells, as programs and spreadsheets write them: numbers, and the words for labels."""

import re

import numpy as np
import pandas as pd

from fvlib.arrays import FloatArray
from fvlib.errors import InputError
from fvlib.files.text import column_name, label

NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf(inity)?|nan)")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
PRINTED = re.compile(r"(?:tensor|np\.[a-z]+\d+)\(([^()\[\]]*)\)")  # as Python shows an array's number
HUNDREDS = re.compile(r"[-+]?\d{2,3}")


def tidy(cell: str) -> str:
    text = label(cell).lower().replace("−", "-").removeprefix("'").removesuffix("%")
    text = PRINTED.sub(r"\1", text)
    return "nan" if text == "na" else text  # R's spelling


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(tidy(cell)))


def _may_be_thousands(cells: pd.Series) -> bool:
    """Such as 2.523 or 2,523, beside 987."""
    return (
        all(THOUSANDS.fullmatch(cell) or not re.search("[.,]", cell) for cell in cells)
        and any(map(THOUSANDS.fullmatch, cells))
        and any(map(HUNDREDS.fullmatch, cells))
    )


def as_numbers(cells: pd.Series, file: str) -> FloatArray:
    """The index of `cells` is their lines."""
    if _may_be_thousands(cells):
        line, cell = next((line, cell) for line, cell in cells.items() if THOUSANDS.fullmatch(cell))
        raise InputError(
            f"{file}, line {line}: {cell!r} may have a decimal mark or be in the thousands; "
            "write every score with the same number of decimals, and no thousands separator"
        )
    try:
        return cells.to_numpy(object).astype(np.float64)
    except ValueError:
        cleaned = cells.map(tidy)

    def refuse(wrong: pd.Series, reason: str) -> None:
        if wrong.any():
            first = wrong.to_numpy().argmax()
            raise InputError(f"{file}, line {cells.index[first]}: {cells.iloc[first]!r} {reason}")

    refuse(~cleaned.str.fullmatch(NUMBER), "is not a score; write a number, or nan for a failure")
    if cleaned.str.contains(".", regex=False).any():
        remedy = "use one decimal mark and no thousands separator"
        refuse(cleaned.str.contains(","), f"has a comma, and other scores have points; {remedy}")
    return cleaned.str.replace(",", ".").to_numpy(object).astype(np.float64)


GENUINE, IMPOSTOR, ATTACK = 1, 0, -1


def _kinds(genuine: str, impostor: str) -> dict[str, int]:
    return dict.fromkeys(genuine.split(), GENUINE) | dict.fromkeys(impostor.split(), IMPOSTOR)


# These say nothing by themselves: the column could hold any other fact.
TRUTHS = _kinds("1 true yes y t wahr vrai verdadero 是", "0 -1 false no n f falsch faux falso 否")
WORDS = _kinds(
    "target tgt tar genuine gen g client mated match same positive pos intra",
    "nontarget non impostor imposter imp i nonmated nonmatch mismatch nomatch "
    "different diff negative neg inter",
) | dict.fromkeys(("spoof", "attack"), ATTACK)
LABELS = TRUTHS | WORDS


def label_word(cell: str) -> str:
    """The key in `LABELS` that a cell would have. `Non-target` is `nontarget`, and `1.000e+00` is `1`."""
    if is_number(cell):
        return f"{float(tidy(cell).replace(',', '.')):.12g}"
    return column_name(cell).replace("_", "")
