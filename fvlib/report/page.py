"""A run's `index.html`: one offline page, made from what the folder holds.

It has no script, so that its Content-Security-Policy can forbid all of them.
"""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from fvlib.files.storage import write_text
from fvlib.report.headings import is_published
from fvlib.report.items import Picture, Table, read_items
from fvlib.report.notebooks import GROUPS
from fvlib.report.opening import OUTCOMES, is_retinas, opening
from fvlib.report.terms import all_terms, marked


def write_page(folder: Path, outputs: list[Path], record: dict[str, Any], stale: list[str]) -> None:
    """`stale` are the notebooks whose outputs came from other data or parameters."""
    items = read_items(outputs)
    first = opening(record, items, stale)
    sections: dict[str, list[Table | Picture]] = {group: [] for group in [*GROUPS, "others"]}
    for item in items:
        group = item.name.partition("_")[0]
        if not (first.plot and item.path == first.plot.path):
            sections.get(group, sections["others"]).append(item)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    environment.globals |= {"marked": marked, "is_published": is_published, "verdicts": OUTCOMES}
    page = environment.get_template("page.html").render(
        run=record,
        retinas=is_retinas(record),
        stale=stale,
        opening=first,
        sections=[(group, GROUPS.get(group, "Others"), shown) for group, shown in sections.items() if shown],
        card_widths=sorted({item.least_width for item in items if isinstance(item, Table)}),
        terms=sorted(all_terms().values(), key=lambda term: term.name.casefold()),
        has_results=(folder / "results.csv").is_file(),
    )
    write_text(folder / "index.html", page)
