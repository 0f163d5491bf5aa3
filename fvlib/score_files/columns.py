"""What each column of a score file is, by its heading and by all that it holds."""

import re
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import pandas as pd

from fvlib.errors import InputError, require_choice
from fvlib.score_files.numbers import is_number, tidy
from fvlib.score_files.table import SCORE_NAME, Table
from fvlib.text import column_name

Roles = dict[str, int]  # the column that has each role
NAMES = {
    "gallery": ("bio_ref_subject_id", "claimed_id"),
    "probe": ("probe_subject_id", "real_id"),
    "image": ("probe_key", "probe_template_id", "probe_reference_id", "probe_label", "test_label"),
    "attack": ("probe_attack_type", "attack_type"),
}
ROLES = ("score", "label", *NAMES)
FOUR_COLUMNS = {"gallery": 0, "probe": 1, "image": 2, "score": 3}
LABEL_NAME = re.compile(
    r"(is_?)?(labels?|target|genuine|same(_.+)?|mated?|match)|class|y(_true)?|(ground_)?truth|gt"
)
INDEX_NAME = re.compile(r"(id|idx|index|label)(_.+)?")
DECISION_NAME = re.compile(r"decision|pred|accept|result|verified|correct|impost|diff")

GENUINE, IMPOSTOR, ATTACK = 1, 0, -1
BITS = {"1": GENUINE, "0": IMPOSTOR, "-1": IMPOSTOR}
TRUTHS = dict.fromkeys(("true", "yes", "y", "t"), GENUINE) | dict.fromkeys(
    ("false", "no", "n", "f"), IMPOSTOR
)
WORDS = (
    dict.fromkeys(("target", "tgt", "tar", "genuine", "gen", "client", "mated", "match", "same"), GENUINE)
    | dict.fromkeys(("nontarget", "non", "impostor", "imposter", "imp", "nonmated", "nonmatch"), IMPOSTOR)
    | dict.fromkeys(("mismatch", "nomatch", "different", "diff"), IMPOSTOR)
    | dict.fromkeys(("spoof", "attack"), ATTACK)
)
LABELS = BITS | TRUTHS | WORDS
SAMPLED = 50  # cells of each chunk that vote on whether a column is of numbers
SHOWN = 3  # readings in a message


def label_word(cell: str) -> str:
    """The key in `LABELS` that a cell would have. `Non-target` is `nontarget`, and `1.000e+00` is `1`."""
    if is_number(cell):
        return f"{float(tidy(cell).replace(',', '.')):.12g}"
    return column_name(cell).replace("_", "")


@dataclass
class Content:
    """What one column holds."""

    votes: int = 0  # for numbers, less those against: one damaged cell must not change a column's role
    rows: int = 0
    whole: bool = True
    counts_up: bool = True
    values: set[str] = field(default_factory=set)  # complete only where there are few

    def add(self, cells: pd.Series) -> None:
        distinct = pd.unique(cells.to_numpy(object))
        sample = cells.iloc[:: 1 + len(cells) // SAMPLED]
        self.votes += sum(1 if is_number(cell) else -1 for cell in sample if cell)
        self.values |= {label_word(cell) for cell in distinct[: len(LABELS)] if cell}
        if self.votes >= 0:
            self.whole &= not any(re.search(r"[.,]\d*[1-9]|\de-", cell, re.IGNORECASE) for cell in distinct)
            if self.counts_up:
                steps = np.diff(pd.to_numeric(cells, errors="coerce").to_numpy(float))
                self.counts_up = self.whole and bool((steps == 1).all())
        self.rows += len(cells)

    @property
    def is_label(self) -> bool:
        return bool(self.values) and self.values <= set(LABELS)

    @property
    def has_both_kinds(self) -> bool:
        return self.is_label and {GENUINE, IMPOSTOR} <= {LABELS[value] for value in self.values}

    @property
    def may_be_score(self) -> bool:
        is_index = self.counts_up and self.rows > 2
        return self.votes >= 0 and bool(self.values) and not (self.is_label or is_index)


def given_roles(columns: str, table: Table) -> Roles:
    """From `--columns`."""
    names = [name.strip() for name in columns.split(",")]
    for name in names:
        require_choice("column", name, (*ROLES, "_"))
    roles = {name: place for place, name in enumerate(names) if name != "_"}
    if "score" not in roles or len(roles) < len(names) - names.count("_"):
        raise InputError("--columns must name score, and no column twice; write _ for one to skip")
    if len(names) != table.width:
        raise InputError(f"--columns names {len(names)}, and {table.name} has {table.width}; name each")
    return roles


def find_roles(table: Table, labelled: bool) -> Roles:
    """With `labelled`, the file must say which scores are genuine."""
    roles = _named_roles(table)
    if len(table.heading) == 1 and INDEX_NAME.fullmatch(table.heading[0]):
        _refuse(table, f"the only filled column is headed {table.heading[0]}", [{"score": 0}])
    if {"gallery", "probe", "score"} <= set(roles) or (table.width == 1 and not labelled):
        return {"score": 0} | roles
    contents = [Content() for _ in range(table.width)]
    for rows in table.chunks(ragged=not labelled):
        for place, content in enumerate(contents):
            content.add(rows[place])
    if "score" not in roles:
        roles["score"] = _score(table, contents, roles, labelled)
    if {"gallery", "probe"} <= set(roles):
        return roles
    if table.width == 4 and roles["score"] == 3 and labelled:
        roles = FOUR_COLUMNS | roles
    labels = _labels(table, contents, roles["score"])
    if len(labels) > 1:
        _refuse(
            table, f"{_listed(table, labels)} could each be the label", [roles | {"label": n} for n in labels]
        )
    if labelled and not labels and "gallery" not in roles:
        example = ", ".join(next(table.chunks(), pd.DataFrame([[""]])).iloc[0])
        raise InputError(
            f"nothing in {table.name} says which scores are genuine ({example}). If one column does, or two "
            "name the fingers, say so, as in --columns label,_,score or --columns gallery,probe,score. "
            "For PyEER's format, name the genuine file and then the impostor file"
        )
    return roles | {"label": labels[0]} if labels else roles


def _named_roles(table: Table) -> Roles:
    heading, roles = table.heading, {}
    for role, names in (NAMES | {"score": ("score",)}).items():
        if name := next((name for name in names if name in heading), None):
            if heading.count(name) > 1:
                raise InputError(f"{table.name} has two {name} columns; remove one")
            roles[role] = heading.index(name)
    return roles


def _score(table: Table, contents: list[Content], roles: Roles, labelled: bool) -> int:
    numeric = [n for n, content in enumerate(contents) if content.votes >= 0 and n not in roles.values()]
    found = [n for n in numeric if table.heading and SCORE_NAME.fullmatch(table.heading[n])]
    if not found:
        found = [n for n in numeric if contents[n].may_be_score]
        found = [n for n in found if not contents[n].whole] or found
    if (
        len(found) > 1
        and not table.heading
        and table.width == 4
        and found[-1] == 3
        and contents[found[0]].whole
    ):
        return 3  # bob's four columns, with numbers for names
    if len(found) > 1:
        _refuse(table, f"{_listed(table, found)} could each be the score", [{"score": n} for n in found])
    if not found and not labelled and len(numeric) == 1:
        return numeric[0]  # a few scores may look like labels
    if not found:
        _refuse(table, "no column is clearly the score", [{"score": table.width - 1}])
    return found[0]


def _labels(table: Table, contents: list[Content], score: int) -> list[int]:
    """The columns that may say which scores are genuine. Under a heading, bits need a name that says so."""
    found = [n for n, content in enumerate(contents) if content.has_both_kinds and n != score]
    if table.width == 4 and score == 3 and found[:2] == [0, 1]:
        found = found[2:]  # bob's four columns, of two fingers that are called 0 and 1
    if not table.heading:
        return [n for n in found if contents[n].values <= set(WORDS)] or found
    found = [n for n in found if not DECISION_NAME.search(table.heading[n])]
    return [n for n in found if LABEL_NAME.fullmatch(table.heading[n]) or contents[n].values <= set(WORDS)]


def option(table: Table, roles: Roles) -> str:
    """The `--columns` that gives these roles."""
    names = {place: role for role, place in roles.items()}
    return "--columns " + ",".join(names.get(place, "_") for place in range(table.width))


def title(table: Table, place: int) -> str:
    named = table.heading and table.heading[place]
    return f"column {place + 1}" + (f" ({named})" if named else "")


def _listed(table: Table, places: list[int]) -> str:
    return " and ".join(title(table, place) for place in places[:SHOWN])


def _refuse(table: Table, reason: str, readings: list[Roles]) -> NoReturn:
    options = " or ".join(option(table, roles) for roles in readings[:SHOWN])
    raise InputError(f"in {table.name}, {reason}; say which is which, as in {options}")
