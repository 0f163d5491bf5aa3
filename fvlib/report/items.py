"""The tables and figures that a run's folder holds, as its page shows them."""

import base64
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from PIL import Image

from fvlib.report.headings import INTERVAL, value_headings, with_minus_sign
from fvlib.report.tables import read_table
from fvlib.report.terms import Term, terms_in

FORMATS = {".csv": "CSV", ".tex": "LaTeX", ".md": "Markdown", ".pdf": "PDF", ".png": "PNG"}
# What comes first in its section, in this order.
FIRST = (
    *("_claims", "_as_published", "_equally_tuned", "_plain_regions", "_conditions", "truth_scores"),
    *("_order", "verdicts_readings", "_seeds", "_table", "_fig", "_methods"),
)
CURVE_TERMS = {
    "far_percent": "FAR",
    "gar_percent": "GAR",
    "eer_percent": "EER",
}  # by a points file's headings
# Widths on the page, in rem, with room for a wide font.
LETTER, CAPITAL, SMALL_LETTER, PADDING, ROW_LABEL = 0.53, 0.9, 0.39, 0.8, 7.5


@dataclass(frozen=True)
class Item:
    path: Path
    caption: str
    files: dict[str, str]  # each format's address, relative to the page

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def anchor(self) -> str:
        return f"{self.path.parent.name}-{quote(self.name, safe='')}"

    @property
    def further_terms(self) -> list[Term]:
        """Those that the item uses, and its caption does not."""
        explained = terms_in(self.caption)
        return [term for term in terms_in(*self.words()) if term not in explained]

    def words(self) -> Sequence[str]:
        raise NotImplementedError


@dataclass(frozen=True)
class Cell:
    heading: str
    value: str
    interval: str


@dataclass(frozen=True)
class Table(Item):
    frame: pd.DataFrame

    @property
    def title(self) -> str:
        """The caption's first sentence."""
        return re.split(r"(?<!\b[Ee]q)(?<!^Table \d)[.?](?: |$)|; ", self.caption)[0]

    @cached_property
    def headings(self) -> list[str]:
        return [heading for heading in value_headings(self.frame) if any(self.frame[heading])]

    @cached_property
    def rows(self) -> list[tuple[str, list[Cell]]]:
        return [
            (str(label), [_cell(heading, row) for heading in self.headings])
            for label, row in self.frame.iterrows()
        ]

    @cached_property
    def least_width(self) -> int:
        """In rem. On a narrower screen, each row becomes a card."""
        width: float = ROW_LABEL
        for column in zip(*(cells for _, cells in self.rows), strict=True):
            words = " ".join([column[0].heading, *(cell.value for cell in column)]).replace("-", "- ").split()
            interval = max(len(cell.interval) for cell in column)
            width += PADDING + max(max(map(_word_width, words)), SMALL_LETTER * interval)
        return 2 * math.ceil(width / 2)  # so that the page needs few rules

    def words(self) -> Sequence[str]:
        return [*self.headings, *self.frame.index, *self.frame.to_numpy().ravel()]


@dataclass(frozen=True)
class Picture(Item):
    size: tuple[int, int]
    labels: Sequence[str]  # text that is known to be in the picture

    @property
    def title(self) -> str:
        """Without the database, which ends every caption."""
        return self.caption.rpartition(" (")[0] or self.caption

    @property
    def png(self) -> str:
        return base64.b64encode(self.path.read_bytes()).decode()

    def words(self) -> Sequence[str]:
        return self.labels


def read_items(outputs: Collection[Path]) -> list[Table | Picture]:
    """In the page's order. Only files that are among the outputs are linked."""
    items: list[Table | Picture] = []
    for path in sorted(outputs, key=_place):
        forms = {name: form for end, name in FORMATS.items() if (form := path.with_suffix(end)) in outputs}
        files = {name: quote(f"{form.parent.name}/{form.name}") for name, form in forms.items()}
        if path.match("tables/*.csv"):
            frame, caption = read_table(path)
            items.append(Table(path, caption, files, frame))
        elif path.suffix == ".png":
            with Image.open(path) as image:
                caption = image.info.get("Title", path.stem)
                items.append(Picture(path, caption, files, image.size, _curve_terms(forms.get("CSV"))))
    return items


def _place(path: Path) -> tuple[int, str, str]:
    rank = next((place for place, part in enumerate(FIRST) if part in path.stem), len(FIRST))
    return rank, path.suffix, path.stem


def _word_width(word: str) -> float:
    return sum(CAPITAL if letter.isupper() else LETTER for letter in word)


def _cell(heading: str, row: pd.Series) -> Cell:
    interval = row.get(heading + INTERVAL, "")
    return Cell(heading, with_minus_sign(row[heading]), interval and f"({interval})")


def _curve_terms(points: Path | None) -> list[str]:
    """What a plot's axes are called, from the file of its points."""
    if points is None:
        return []
    try:
        table = pd.read_csv(points, dtype=str, usecols=lambda heading: heading in {"curve", *CURVE_TERMS})
    except ValueError:  # a spreadsheet has saved it in another form, which must not cost the page
        return []
    curves = table["curve"].dropna().str.upper().unique() if "curve" in table else []
    return [*curves, *(term for heading, term in CURVE_TERMS.items() if heading in table)]
