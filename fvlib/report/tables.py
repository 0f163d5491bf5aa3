"""Results as tables, beside the published values."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fvlib.files.storage import write_text
from fvlib.plots.names import METRICS, row_label
from fvlib.replication.published import published
from fvlib.report.headings import INTERVAL
from fvlib.report.latex_table import latex_table
from fvlib.report.results import write_csv

PAPER_DATABASES = {"hkpu": "HKPU", "A": "database A", "B": "database B"}


def beside_published(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """One row for each value of the columns in `by`, with the paper's value beside ours where it has one.

    A variant is not the paper's experiment, and so has none.
    """
    keys = ["paper", "table", "stands_for", "subset", "method", "metric", "variant"]
    labels = by.split()
    paper = published().rename(columns={"database": "stands_for"}).assign(variant="")
    both = results.merge(paper[[*keys, "value"]], on=keys, how="left", suffixes=("", "_paper"))
    columns = ("subset", "variant") if "stands_for" in labels else ("subset", "protocol", "variant")
    varying = [column for column in columns if column not in labels and both[column].nunique() > 1]
    cells: dict[str, dict[str, str]] = {}
    for row in both.to_dict("records"):
        unit, digits = METRICS.get(row["metric"], (row["metric"], ",.0f"))
        qualifiers = [row[column] for column in varying if row[column]]
        heading = " ".join([*qualifiers, unit])
        line = cells.setdefault(row_label(row[column] for column in labels), {})
        if pd.notna(row["value"]):
            line[heading] = format(row["value"], digits)
        else:
            line[heading] = row["note"].split("; ")[-1]
        if pd.notna(row["low"]):
            line[heading + INTERVAL] = interval_text(row["low"], row["high"], digits)
        if pd.notna(row["value_paper"]):
            where = "" if "stands_for" in labels else f", {PAPER_DATABASES[row['stands_for']]}"
            line[f"{heading} (paper{where})"] = format(row["value_paper"], digits)
    headings = sorted(_merged(cells.values()), key=lambda heading: heading.endswith(INTERVAL))
    return pd.DataFrame.from_dict(cells, orient="index").reindex(list(cells), columns=headings).fillna("")


def interval_text(low: float, high: float, digits: str) -> str:
    """With a true minus sign, which a spreadsheet does not take for the start of a formula."""
    return f"{low:{digits}} to {high:{digits}}".replace("-", "−")


def with_intervals_inline(table: pd.DataFrame) -> pd.DataFrame:
    """For reading: each interval in brackets after its value, and not in a column of its own."""
    intervals = [heading for heading in table if heading.endswith(INTERVAL)]
    inline = table.drop(columns=intervals)
    for heading in intervals:
        column = heading.removesuffix(INTERVAL)
        brackets = table[heading].map(lambda text: f" ({text})" if text else "")
        inline[column] = inline[column].str.replace("-", "−") + brackets
    return inline


def _merged(orders: Iterable[Iterable[str]]) -> list[str]:
    """All the names, each one after the name that first preceded it."""
    merged: list[str] = []
    for order in orders:
        place = 0
        for name in order:
            if name not in merged:
                merged.insert(place, name)
            place = merged.index(name) + 1
    return merged


def write_table(stem: Path, table: pd.DataFrame, caption: str, database: str) -> None:
    """CSV, Markdown and LaTeX, each of which names the database."""
    caption = full_caption(table, caption, database)
    write_csv(Path(f"{stem}.csv"), table.reset_index(names="row").assign(database=database))
    inline = with_intervals_inline(table)
    plain = inline.rename(index=lambda name: html.escape(name, quote=False).replace("|", r"\|"))
    markdown = plain.to_markdown(disable_numparse=True, colalign=["left"] + ["right"] * inline.shape[1])
    write_text(Path(f"{stem}.md"), f"{html.escape(caption, quote=False)}\n\n{markdown}\n")
    write_text(Path(f"{stem}.tex"), latex_table(stem.name, table, caption))


def read_table(csv: Path) -> tuple[pd.DataFrame, str]:
    """A table as `write_table` was given it, and its full caption."""
    cells = pd.read_csv(csv, dtype=str, keep_default_na=False).drop(columns="database", errors="ignore")
    cells = cells.map(lambda cell: re.sub(r"^'(?=[-=+@])", "", cell))
    markdown = csv.with_suffix(".md")
    caption = markdown.read_text(encoding="utf-8").partition("\n")[0] if markdown.exists() else csv.stem
    return cells.set_index(cells.columns[0]).rename_axis(None), html.unescape(caption)


def full_caption(table: pd.DataFrame, caption: str, database: str) -> str:
    has_intervals = any(heading.endswith(INTERVAL) for heading in table)
    brackets = " In brackets: 95% intervals." if has_intervals else ""
    return f"{caption}{brackets} Database: {database}."


def for_a_notebook(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Without its blank columns, and with intervals that do not wrap. The note says what else is left out."""
    inline = with_intervals_inline(table)
    unmeasured = [heading for heading in inline if set(inline[heading]) - {""} == {"not measurable"}]
    blank = [heading for heading in inline if set(inline[heading]) == {""}]
    narrow = inline.drop(columns=unmeasured + blank).replace(
        r"(?<=\d) to (?=[−\d])", "\xa0to\xa0", regex=True
    )
    return narrow, f" Not measurable on this data: {'; '.join(unmeasured)}." if unmeasured else ""
