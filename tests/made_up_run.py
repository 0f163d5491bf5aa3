"""A run folder with made-up results, written as the notebooks would write it, but in a second."""

from itertools import product

import pandas as pd

from fvlib.evaluation.intervals import Interval
from fvlib.plots.forest import plot_forest
from fvlib.replication.verdicts import Claim
from fvlib.report.claims import every_verdict, main_verdicts
from fvlib.report.notebooks import NOTEBOOKS
from fvlib.report.page import write_page
from fvlib.report.pictures import picture_files
from fvlib.report.results import results_frame
from fvlib.report.tables import beside_published, write_table

ODD = r'<script>"=1+1 & 50% #_{x} $y$ \input{z} ~^|'
CLAIMS = [
    Claim("2019: the CNN beats the seven baselines", 1.18, Interval(-0.02, -0.03, -0.01), trained=True),
    Claim(
        "2019: the CNN beats the seven baselines", 1.18, Interval(0, -0.1, 0.1), 0.2, True, "plain regions"
    ),
    *(
        Claim("2019: the CNN beats the seven baselines", 1.18, Interval(0.2, 0.1, 0.3), 0.2, True, *where)
        for where in product(("equally tuned", "as published"), ("two-session", "cross-pairs"))
    ),
    Claim("2019: one session is easier than two", 4.34, Interval(0.05, 0.01, 0.09)),
    Claim("2019: K of 11-13 is best", None, None, trained=True),
    Claim("2013, as A: sub-regions beat global matching", None, Interval(0.01, -0.02, 0.04)),
]
EERS = {"gabor": 4.0, "wide-line": 2.5, "cnn": 3.0}


def record_of(dataset="synthetic", profile="paper", notebooks=None):
    names = [each.name for each in NOTEBOOKS] if notebooks is None else notebooks
    return {
        **{"dataset": dataset, "synthetic": dataset == "synthetic", "profile": profile, "seed": 0},
        **{"images": 1200, "split": {"train": ["a"], "validation": ["b"], "test": ["c", "d"]}},
        **{"changes": {}, "hardware": "A processor", "versions": {"fvlib": "0"}},
        "notebooks": {name: {"seconds": 1, "skipped": {}} for name in names},
    }


def add_eers(folder, name="qin2019_table2", caption="Table 2. EER across sessions.", eers=EERS):
    rows = [
        {"method": method, "metric": "eer", "value": eer, "low": eer - 1, "high": eer + 1}
        | {"subset": "cross-session"}
        for method, eer in eers.items()
    ]
    add_table(folder, name, beside_published(results_frame(name, rows, "set", "paper"), "method"), caption)


def add_verdicts(folder, rehearsal=False, name="verdicts_claims"):
    lay_out = main_verdicts if name == "verdicts_claims" else every_verdict
    add_table(folder, name, lay_out(CLAIMS, rehearsal)[1], "Verdicts.")


def add_forest(folder):
    (folder / "figures").mkdir(exist_ok=True)
    for suffix, content in picture_files(plot_forest(CLAIMS, rehearsal=False)).items():
        (folder / f"figures/verdicts_claims_forest.{suffix}").write_bytes(content)


def add_awkward_tables(folder):
    """Wider, longer and more oddly named than any of the notebooks' own."""
    add_eers(folder, "own_a #1?%20 v1.5", ODD, {ODD: 1.5, "[first]": 2, "*": 3, "W" * 90: 4, "a_" * 60: 5})
    cells = {f"measure {column}": [f"{1000 * row:,}" for row in range(70)] for column in range(14)}
    add_table(folder, "own_large", pd.DataFrame(cells, [f"row {row}" for row in range(70)]), "Large. " * 40)
    wordy = pd.DataFrame({"a heading of many words " * 3: ["some words " * 30], "M" * 17: ["1"]}, ["row"])
    add_table(folder, "own_wordy", wordy, "Wordy.")


def add_table(folder, name, table, caption):
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    write_table(folder / "tables" / name, table, caption, "set")


def write_page_of(folder, record, stale=()):
    write_page(folder, list(folder.glob("*/*.*")), record, list(stale))
    return folder / "index.html"
