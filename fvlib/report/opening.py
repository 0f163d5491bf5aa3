"""What a run's page says first: what was replicated, on what data, and what held.

Every sentence is computed from the run's record and tables, so that it is true of any run.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fvlib.report.claims import CHANGES
from fvlib.report.headings import INTERVAL, is_published, with_minus_sign
from fvlib.report.items import Picture, Table
from fvlib.report.notebooks import GROUPS, NOTEBOOKS

Record = Mapping[str, Any]
PAPERS = {
    2019: ("who train neural networks to find the veins", "HKPU"),
    2013: ("who combine three hand-made features of the veins", "database A and database B"),
}
# The notebook that tests claims, its table and its plot. The second serves retinas, which have no EER.
JUDGES = (
    ("11_verdicts", "verdicts_claims", "verdicts_claims_forest"),
    ("13_true_veins", "truth_claims", "truth_gains"),
)
# A paper's main tables, and the column in each that covers all of the fingers and sessions.
MAIN_TABLES = {
    "qin2019_table1": ("2019, within one session", "pooled EER %"),
    "qin2019_table2": ("2019, across sessions", "EER %"),
    "qin2013_table1": ("2013, single features as A", "all EER %"),
    "qin2013_table2": ("2013, single features as B", "all EER %"),
}
OUTCOMES = {
    "supported": "held",
    "contradicted": "came out the other way",
    "inconclusive": "could not be decided on this data",
    "not assessed": "got no verdict",
}


@dataclass(frozen=True)
class Finding:
    claim: str
    effects: str  # here and in the paper
    elsewhere: str  # its verdict under other conditions, if that is another


@dataclass(frozen=True)
class Opening:
    replicated: str
    data: str
    held: str
    claims: dict[str, list[Finding]]  # by verdict
    verdicts: Table | None
    plot: Picture | None
    best: list[tuple[str, Table]]


def is_retinas(record: Record) -> bool:
    return record["dataset"] == "chase"


def opening(record: Record, items: Sequence[Table | Picture], stale: Collection[str]) -> Opening:
    """Outputs of other data or parameters, which `stale` notebooks left, are not summed up."""
    ran = {
        name
        for name, entry in record["notebooks"].items()
        if name not in stale and "all of it" not in entry.get("skipped", {})
    }
    tables = {item.name: item for item in items if isinstance(item, Table)}
    pictures = {item.name: item for item in items if isinstance(item, Picture)}
    verdicts = plot = None
    for notebook, table, picture in JUDGES:
        if notebook in ran and table in tables and {"verdict", "effect"} <= set(tables[table].frame):
            verdicts, plot = tables[table], pictures.get(picture)
            break
    if verdicts and plot:  # whose rows are the table's
        plot = replace(plot, labels=[*verdicts.frame.index, *verdicts.frame["verdict"], "effect"])
    return Opening(
        _replicated(record, ran),
        _data(record, _papers(ran)),
        _held(record, verdicts) if verdicts else _no_verdicts(record, stale),
        _claims(verdicts.frame) if verdicts else {},
        verdicts,
        plot,
        [] if stale else _best(tables),
    )


def _papers(ran: Collection[str]) -> dict[int, bool]:
    """Each paper that any of its own notebooks has run for, and whether all have."""
    own = {year: [each.name in ran for each in NOTEBOOKS if each.papers == (year,)] for year in PAPERS}
    return {year: all(done) for year, done in own.items() if any(done) or JUDGES[0][0] in ran}


def _replicated(record: Record, ran: Collection[str]) -> str:
    if is_retinas(record):
        return (
            f"{GROUPS['qin2019']} train neural networks to find the veins in a finger. This run asks how "
            "well such networks find blood vessels in retinas, where people have marked the true ones. "
            "That test is ours, and is not in the paper."
        )
    task = "The veins in a finger, seen in infrared light, can tell one person from another."
    papers = [
        f"{'the' if whole else 'some of the'} experiments of {GROUPS[f'qin{year}']}, {PAPERS[year][0]}"
        for year, whole in _papers(ran).items()
    ]
    if not papers:
        return f"{task} This run has not repeated a paper's experiments."
    return f"{task} This run repeats {', and '.join(papers)}."


def _data(record: Record, papers: Collection[int]) -> str:
    things = "eyes" if is_retinas(record) else "fingers"
    total, test = sum(map(len, record["split"].values())), len(record["split"]["test"])
    source = "drawn by a program" if record["synthetic"] else f"from the dataset {record['dataset']}"
    synthetic = "synthetic " * record["synthetic"]
    share = "All of them" if test == total else f"Of those {things}, {test:,}"
    sentences = [
        f"The data is {record['images']:,} {synthetic}images of {total:,} {things}, {source}.",
        f"{share} serve as test {things}.",
    ]
    if papers:
        theirs = "; ".join(f"for {year}, {PAPERS[year][1]}" for year in papers)
        sentences.append(f"Numbers marked “paper” are the published ones, from the authors' data ({theirs}).")
    return " ".join(sentences)


def _held(record: Record, verdicts: Table) -> str:
    frame = verdicts.frame
    counts = frame["verdict"].value_counts()
    outcomes = [f"{counts[verdict]} {words}" for verdict, words in OUTCOMES.items() if verdict in counts]
    if "supported" not in counts and set(counts.index) != {"not assessed"}:
        outcomes.insert(0, "none was shown to hold")
    about = "the papers' methods" if verdicts.name == JUDGES[0][1] else "finding the true vessels"
    where = "On these synthetic fingers" if record["synthetic"] else "On this data"
    sentences = [f"{where}, of {_count(len(frame), 'claim')} about {about}, {_listed(outcomes)}."]
    has_effect = frame.loc[frame["verdict"] == "not assessed", "effect"] != ""
    if has_effect.any():
        sentences.append("A quick run gives no verdict on anything that is trained.")
    if untested := int((~has_effect).sum()):
        sentences.append(f"The data does not allow a test of {_count(untested, 'claim')}.")
    if changed := sum(map(bool, frame.get(CHANGES, []))):
        sentences.append(f"Under other conditions, the verdict changes for {_count(changed, 'claim')}.")
    return " ".join(sentences)


def _no_verdicts(record: Record, stale: Collection[str]) -> str:
    notebook = JUDGES[is_retinas(record)][0]
    if notebook in stale:
        return "The verdicts on this page came from other data or parameters, so they are not summed up here."
    if notebook not in record["notebooks"]:
        return f"There are no verdicts, because their notebook, {notebook}, has not run."
    reasons = dict.fromkeys(record["notebooks"][notebook].get("skipped", {}).values())
    return f"There are no verdicts{': ' * bool(reasons)}{'; '.join(reasons)}."


def _claims(frame: pd.DataFrame) -> dict[str, list[Finding]]:
    claims: dict[str, list[Finding]] = {verdict: [] for verdict in OUTCOMES}
    for text, row in frame.iterrows():
        effects = []
        if row["effect"] and row["verdict"] != "not assessed":
            effects.append(f"Effect here: {_with_interval(row, 'effect', ' points')}.")
        if (published := row.get("effect (paper)", "")) not in ("", "not given"):
            effects.append(f"In the paper: {with_minus_sign(published)} points.")
        elsewhere = (changes := row.get(CHANGES, "")) and f"Under other conditions it is {changes}."
        claims.setdefault(row["verdict"], []).append(Finding(f"{text}.", " ".join(effects), elsewhere))
    return {verdict: findings for verdict, findings in claims.items() if findings}


def _best(tables: Mapping[str, Table]) -> list[tuple[str, Table]]:
    """The lowest EER in each of the papers' main tables, here and as published."""
    found = []
    for name, (title, column) in MAIN_TABLES.items():
        if not (table := tables.get(name)):
            continue
        frame = table.frame
        column = column if column in frame else "EER %"  # with one subset, no heading names it
        published = [heading for heading in frame if heading.startswith(column) and is_published(heading)]
        if published and (ours := _lowest(frame, column)) and (theirs := _lowest(frame, published[0])):
            found.append((f"{title}: here {ours}; in the paper {theirs}.", table))
    return found


def _lowest(frame: pd.DataFrame, column: str) -> str:
    values = pd.to_numeric(frame[column], errors="coerce")
    if (lowest := frame[values == values.min()]).empty:
        return ""
    tie = f" (tied with {_count(len(lowest) - 1, 'other')})" * (len(lowest) > 1)
    return f"{_with_interval(lowest.iloc[0], column, '%')} by {lowest.index[0]}{tie}"


def _with_interval(row: pd.Series, column: str, unit: str) -> str:
    interval = row.get(column + INTERVAL, "")
    return with_minus_sign(row[column]) + unit + (interval and f" ({interval})")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
