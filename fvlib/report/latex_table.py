"""One of a run's tables as LaTeX, for a paper of the reader's own."""

import re
from collections.abc import Sequence

import pandas as pd

from fvlib.report.fitting import LINE, PADDING, ROW_GAP, Block, Column, blocks, pages
from fvlib.report.headings import INTERVAL, is_published, value_headings, with_minus_sign
from fvlib.report.latex import as_latex, latex_file, row, tabular
from fvlib.report.notebooks import GROUPS


def latex_table(name: str, table: pd.DataFrame, caption: str) -> str:
    """A wide table is cut into blocks of columns, and a long one goes on in further floats.

    Unlike a `longtable`, those work in two columns too, where the star lets them span both.
    """
    caption = _without_its_number(caption, GROUPS.get(name.partition("_")[0], "the paper"))
    label = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII)
    lines = []
    for number, page in enumerate(pages(_blocks(table), caption)):
        first = rf"\caption{{{as_latex(caption)}}}\label{{tab:{label}}}"
        later = r"\addtocounter{table}{-1}\caption[]{Continued.}"
        lines += [r"\begin{table*}", later if number else first]
        lines.append(rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{PADDING:g}pt}}")
        for block, rows in page:
            lines += [r"\par\medskip", *_tabular(block, rows)]
        lines.append(r"\end{table*}")
    return latex_file(lines)


def _without_its_number(caption: str, paper: str) -> str:
    """LaTeX numbers the table itself, so the number of the one that it replicates goes to the end."""
    if numbered := re.fullmatch(r"(Table \d+)\. (.*)", caption, re.DOTALL):
        return f"{numbered[2]} Replicates {numbered[1]} of {paper}."
    return re.sub(r"^(?=Table \d)", "The paper's ", caption)


def _blocks(table: pd.DataFrame) -> list[Block]:
    """A published value stays beside ours. A column with nothing in it is left out."""
    blank = [""] * len(table)
    groups: list[list[Column]] = []
    for heading in value_headings(table):
        cells = [with_minus_sign(str(cell)) for cell in table[heading]]
        if not any(cells):
            continue
        intervals = [text and f"({text})" for text in table.get(heading + INTERVAL, blank)]
        if not (groups and is_published(heading)):
            groups.append([])
        groups[-1].append(Column(heading, cells, intervals))
    return blocks(Column("", list(map(str, table.index)), blank), groups)


def _tabular(block: Block, rows: Sequence[int]) -> list[str]:
    labels, *columns = block.columns
    body = [
        row(as_latex(labels.cells[number]), [_cell(column, number, block.stacked) for column in columns])
        + rf"\addlinespace[{ROW_GAP:g}pt]"
        for number in rows
    ]
    headings = row("", [as_latex(column.heading) for column in columns])
    return tabular([0.995 * width / LINE for width in block.widths], [headings, r"\midrule", *body])


def _cell(column: Column, number: int, stacked: bool) -> str:
    value, interval = as_latex(column.cells[number]), as_latex(column.intervals[number])
    if not interval:
        return value
    if stacked:
        return rf"{value}\\{{\scriptsize\mbox{{{interval}}}}}"
    # Boxes of one width keep the values in line.
    return rf"{value} {{\scriptsize\makebox[{column.interval_ems:.2f}em][r]{{{interval}}}}}"
