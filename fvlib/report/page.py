"""A run's `index.html`: one offline page, made from what the folder holds."""

import base64
import html
import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from PIL import Image

from fvlib.files.storage import write_text
from fvlib.report.notebooks import GROUPS
from fvlib.report.tables import with_intervals_inline

# What comes first in its section, in this order.
FIRST = (
    *("_claims", "_as_published", "_equally_tuned", "_plain_regions", "_conditions", "truth_scores"),
    *("_order", "verdicts_readings", "_seeds", "_table", "_fig", "_methods"),
)


def write_page(folder: Path, outputs: list[Path], record: dict[str, Any], stale: list[str]) -> None:
    """`stale` are the notebooks whose outputs came from other data or parameters."""
    files = [path for path in outputs if path.suffix == ".png" or path.match("tables/*.csv")]
    sections: dict[str, list[dict[str, Any]]] = {title: [] for title in GROUPS.values()}
    for path in sorted(files, key=_place):
        item = _table(path) if path.suffix == ".csv" else _figure(path)
        group = path.stem.partition("_")[0]
        sections.setdefault(GROUPS.get(group, "Others"), []).append(item)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    shown = {title: items for title, items in sections.items() if items}
    page = environment.get_template("page.html").render(run=record, sections=shown, stale=stale)
    write_text(folder / "index.html", page)


def _place(path: Path) -> tuple[int, str, str]:
    rank = next((place for place, part in enumerate(FIRST) if part in path.stem), len(FIRST))
    return rank, path.suffix, path.stem


def _table(path: Path) -> dict[str, Any]:
    cells = pd.read_csv(path, dtype=str, keep_default_na=False).drop(columns="database", errors="ignore")
    table = with_intervals_inline(cells.map(lambda cell: re.sub(r"^'(?=[-=+@])", "", cell)))
    markdown = path.with_suffix(".md")
    caption = markdown.read_text(encoding="utf-8").partition("\n")[0] if markdown.exists() else path.stem
    rows = table.to_numpy().tolist()
    return {"name": path.stem, "caption": html.unescape(caption), "headings": list(table)[1:], "rows": rows}


def _figure(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        caption = image.info.get("Title", path.stem)
    return {"name": path.stem, "caption": caption, "png": base64.b64encode(path.read_bytes()).decode()}
