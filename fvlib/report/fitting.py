"""Where a table's columns and rows must break to fit an article's page. Lengths are in points.

The page is that of LaTeX's `article` at 10 pt, and the type is its `\\footnotesize`. Nothing is scaled down.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags

from fvlib.report.latex import unbroken_parts, words_of

# A little under the page's 345 by 550, to leave room for the larger type of 11 pt and 12 pt articles.
LINE, PAGE = 326.0, 420.0
EM, INTERVAL_EM, LEADING, CAPTION_LEADING = 8.5, 8.0, 9.5, 12.0
PADDING, ROW_GAP, RULES = 3.0, 2.0, 24.0
LABELS, LONG_LABELS = 90.0, 135.0  # row labels wrap to no less than the first, and sentences to the second
HEADING_LINES = 4


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    intervals: Sequence[str]  # in brackets, or empty

    @property
    def interval_ems(self) -> float:
        return max(map(ems, self.intervals), default=0)

    def least(self) -> float:
        """With each interval under its value, and text wrapped."""
        words = (word for text in (self.heading, *self.cells) for word in _words(text))
        text = max([*map(ems, words), ems(self.heading) / HEADING_LINES])
        return max(EM * text, INTERVAL_EM * self.interval_ems) + 2 * PADDING + 1

    def ideal(self) -> float:
        """With each cell on one line, and the heading on about two."""
        cell = EM * max(map(ems, self.cells), default=0)
        interval = self.interval_ems and EM * ems(" ") + INTERVAL_EM * self.interval_ems
        return max(self.least(), max(cell + interval, 0.6 * EM * ems(self.heading)) + 2 * PADDING + 1)


@dataclass(frozen=True)
class Block:
    """The row labels, and as many columns as fit beside them."""

    columns: Sequence[Column]
    widths: Sequence[float]
    stacked: bool  # whether intervals go under their values

    def heading_height(self) -> float:
        headings = [column.heading for column in self.columns]
        return RULES + LEADING * max(map(_lines, headings, self.widths, strict=True))

    def row_height(self, row: int) -> float:
        lines = (
            _lines(column.cells[row], width) + bool(self.stacked and column.intervals[row])
            for column, width in zip(self.columns, self.widths, strict=True)
        )
        return ROW_GAP + LEADING * max(lines)


def blocks(labels: Column, groups: Sequence[Sequence[Column]]) -> list[Block]:
    """The fewest blocks that fit the line. A group's columns stay together, if they fit beside the labels."""
    label_width = max(labels.least(), min(labels.ideal(), LABELS), min(labels.ideal() / 2, LONG_LABELS))

    def fits(columns: Sequence[Column]) -> bool:
        return label_width + sum(column.least() for column in columns) <= LINE

    groups = [part for group in groups for part in ([group] if fits(group) else [[each] for each in group])]
    full: list[list[Column]] = [[]]
    for group in groups:
        if full[-1] and not fits([*full[-1], *group]):
            full.append([])
        full[-1] += group
    chunks = np.array_split(np.arange(len(groups)), len(full))
    even = [[column for index in chunk for column in groups[index]] for chunk in chunks]
    return [_block(labels, label_width, part) for part in (even if all(map(fits, even)) else full)]


def pages(table: Sequence[Block], caption: str) -> Iterator[list[tuple[Block, list[int]]]]:
    """Each page's blocks, with their rows. Only a block that is longer than a page is cut."""
    page: list[tuple[Block, list[int]]] = []
    used = CAPTION_LEADING * _lines(caption, 0.8 * LINE)  # a caption has the text's larger type
    for block in table:
        heights = [block.row_height(row) for row in range(len(block.columns[0].cells))]
        if page and used + block.heading_height() + sum(heights) > PAGE:
            yield page
            page, used = [], CAPTION_LEADING
        rows: list[int] = []
        used += block.heading_height()
        for row, height in enumerate(heights):
            if rows and used + height > PAGE:
                yield [*page, (block, rows)]
                page, rows, used = [], [], CAPTION_LEADING + block.heading_height()
            rows.append(row)
            used += height
        page.append((block, rows))
    yield page


def ems(text: str) -> float:
    """The width of a text in Computer Modern."""
    return sum(map(_letter_ems, text))


@cache
def _letter_ems(letter: str) -> float:
    letter = letter.replace("\xa0", " ")
    if letter in "−±_":
        return 0.78
    if not letter.isascii() or letter in '\\<>|{}~^"':  # TeX's font keeps other shapes in these places
        return 1.0
    font = get_font(findfont("cmr10"))  # which comes with matplotlib
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def _block(labels: Column, label_width: float, others: Sequence[Column]) -> Block:
    columns = [labels, *others]
    least = np.array([label_width, *(column.least() for column in others)])
    ideal = np.array([column.ideal() for column in columns])
    has_intervals = np.array([column.interval_ems > 0 for column in columns])
    side_by_side = np.where(has_intervals, ideal, least)
    side_by_side[0] = max(label_width, min(ideal[0], LONG_LABELS))
    if stacked := bool(side_by_side.sum() > LINE):
        ideal = np.where(has_intervals, least, ideal)
    else:
        least = side_by_side
    wanted = np.minimum(ideal - least, LINE / 2)  # or one long cell would take all that is spare
    spare = max(LINE - least.sum(), 0)
    return Block(columns, list(least + wanted * min(1, spare / max(wanted.sum(), 1))), stacked)


def _words(text: str) -> list[str]:
    """A line may also break after a hyphen."""
    return [part for word in words_of(text.replace("-", "- ")) for part in unbroken_parts(word)]


def _lines(text: str, width: float) -> int:
    lines, used = 1, 0.0
    for word in _words(text):
        if used and used + EM * ems(word) > width - 2 * PADDING:
            lines, used = lines + 1, 0
        used += EM * ems(word + " " * (not word.endswith("-")))
    return lines
