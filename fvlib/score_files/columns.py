"""What each column of a score file is, by its heading and by all that it holds."""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import NoReturn

import numpy as np
import pandas as pd

from fvlib.arrays import BoolArray
from fvlib.errors import InputError, require_choice
from fvlib.score_files.cells import GENUINE, IMPOSTOR, LABELS, WORDS, is_number, label_word
from fvlib.score_files.layout import SCORE_NAME
from fvlib.score_files.table import Table

Roles = dict[str, int]  # the column that has each role
NAMES = {
    "gallery": ("bio_ref_subject_id", "claimed_id"),
    "probe": ("probe_subject_id", "real_id"),
    "image": ("probe_key", "probe_template_id", "probe_reference_id", "probe_label", "test_label"),
    "gallery_image": ("bio_ref_template_id",),
    "attack": ("probe_attack_type", "attack_type"),
}
ROLES = ("score", "label", *NAMES)
FOUR_COLUMNS = {"gallery": 0, "probe": 1, "image": 2, "score": 3}
WHOSE = "finger|subject|person|speaker|identity|user|class"
SIDE_NAMES = {
    "gallery": rf"(gallery|enroll?(ed|ment)?|ref(erence)?|model|claimed)_({WHOSE})(_id)?",
    "probe": rf"(probe|test|query|real|true)_({WHOSE})(_id)?",
}
TRUTH_NAME = re.compile(
    rf"(is_?|true_|actual_)?(labels?|target|genuine|same(_({WHOSE}|id))?|mated?|class)"
    r"|y(_true)?|(ground_?)?truth|gt|actual|key|标签"
)
MATCH_NAME = re.compile(r"(is_?)?match")  # which may be the truth, or what the matcher said
ID_NAME = re.compile(
    rf"(.*_)?(id|idx|index|no|image|sample|session|probe|gallery|enroll?|test|{WHOSE})_?\d*|"
)
INDEX_NAME = re.compile(r"(id|idx|index|label)(_.+)?")
DECISION_NAME = re.compile(r"decision|pred|accept|result|verified|correct|impost|diff")

SAMPLED = 50  # cells of each chunk that vote on whether a column is of numbers
WIDEST = 12  # columns, among which two may name the fingers
SHOWN = 4  # readings in a message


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
        if self.votes >= 0 and self.whole:
            values = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(float)
            self.whole = not (values[np.isfinite(values)] % 1).any()
            self.counts_up &= self.whole and bool((np.diff(values) == 1).all())
        self.rows += len(cells)

    @property
    def is_label(self) -> bool:
        return bool(self.values) and self.values <= set(LABELS)

    @property
    def has_both_kinds(self) -> bool:
        return self.is_label and {GENUINE, IMPOSTOR} <= {LABELS[value] for value in self.values}

    @property
    def is_settled(self) -> bool:
        """Whether it holds names or fractions, which no later row can change."""
        return bool(self.values) and not self.is_label and (self.votes < 0 or not self.whole)

    @property
    def is_index(self) -> bool:
        return self.votes >= 0 and self.counts_up and self.rows > 2

    @property
    def may_be_score(self) -> bool:
        return self.votes >= 0 and bool(self.values) and not (self.is_label or self.is_index)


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
        refuse(table, f"the only filled column is headed {table.heading[0]}", [{"score": 0}])
    if {"gallery", "probe", "score"} <= set(roles) or (table.width == 1 and not labelled):
        return {"score": 0} | roles
    contents = [Content() for _ in range(table.width)]
    for rows in table.chunks(ragged=not labelled):
        for place, content in enumerate(contents):
            content.add(rows[place])
        if all(content.is_settled for content in contents):
            break
    if "score" not in roles:
        roles["score"] = _score(table, contents, roles, labelled)
    if {"gallery", "probe"} <= set(roles):
        return roles
    if labelled:
        roles = _finger_columns(table, contents, roles["score"]) | roles
    labels = _labels(table, contents, roles["score"])
    if len(labels) > 1:
        readings = [{"score": roles["score"], "label": n} for n in labels]
        refuse(table, f"{_listed(table, labels)} could each be the label", readings)
    if labelled and not labels and "gallery" not in roles:
        if readings := _readings(table, contents, roles["score"]):
            refuse(table, "no column clearly says which scores are genuine", readings)
        raise InputError(
            f"nothing in {table.name} says which scores are genuine; add a column with 1 for those and 0 "
            "for the others or, for PyEER's format, name the genuine file and then the impostor file"
        )
    return roles | {"label": labels[0]} if labels else roles


def name_pairs(table: Table, score: int) -> dict[tuple[int, int], BoolArray]:
    """The pairs of columns that could name the two fingers, and the rows in which they are equal."""
    places = [place for place in range(min(table.width, WIDEST)) if place != score]
    pairs = list(combinations(places, 2))
    equal: dict[tuple[int, int], list[BoolArray]] = {pair: [] for pair in pairs}
    names: dict[int, set[str]] = {place: set() for pair in pairs for place in pair}
    for rows in table.chunks():
        for first, second in pairs:
            equal[first, second].append((rows[first] == rows[second]).to_numpy(bool))
        for place, seen in names.items():
            seen.update(rows[place].unique()[:3])
    found = {pair: np.concatenate(equal[pair]) for pair in pairs if all(len(names[n]) > 2 for n in pair)}
    return {pair: same for pair, same in found.items() if 1 < same.sum() < len(same)}


def may_be_decision(table: Table, label: int) -> bool:
    """Whether a column of labels is called what a matcher's own verdicts may be called."""
    if table.heading and TRUTH_NAME.fullmatch(table.heading[label]):
        return False
    words = set(map(label_word, next(table.chunks())[label].unique()))
    is_match = bool(table.heading and MATCH_NAME.fullmatch(table.heading[label]))
    return is_match or words <= {"t", "f"} or any("match" in word for word in words)


def _finger_columns(table: Table, contents: list[Content], score: int) -> Roles:
    if not table.heading:
        is_bobs = table.width == 4 and score == 3 and not contents[0].is_index
        return FOUR_COLUMNS if is_bobs else {}
    found = {}
    for role, names in SIDE_NAMES.items():
        for place, name in enumerate(table.heading):
            if re.fullmatch(names, name):
                found[role] = place
    return found if len(found) == 2 else {}


def _readings(table: Table, contents: list[Content], score: int) -> list[Roles]:
    """Every way to tell the genuine scores that the content allows."""
    labels = [{"label": n} for n, content in enumerate(contents) if content.has_both_kinds and n != score]
    pairs = [{"gallery": first, "probe": second} for first, second in name_pairs(table, score)]
    return [reading | {"score": score} for reading in [*labels, *pairs]]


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
        possible = [n for n in numeric if contents[n].may_be_score]
        found = _less_names(table, contents, possible, labelled)
    if len(found) > 1:
        readings: list[Roles] = []
        for n in reversed(found):
            readings += _readings(table, contents, n)[:2] if labelled else [{"score": n}]
        reason = f"{_listed(table, found)} could each be the score"
        if len(found) == table.width:
            reason += " (if every number is one, put each on a line)"
        refuse(table, reason, readings or [{"score": n} for n in found])
    if not found and not labelled and len(numeric) == 1:
        return numeric[0]  # a few scores may look like labels
    if not found:
        refuse(table, "no column is clearly the score", [{"score": table.width - 1}])
    return found[0]


def _less_names(table: Table, contents: list[Content], found: list[int], labelled: bool) -> list[int]:
    """Whole numbers may be names: under such a heading or, as in bob's form, before the last column."""
    if table.heading:
        return [n for n in found if not (contents[n].whole and ID_NAME.fullmatch(table.heading[n]))] or found
    last = table.width - 2 if contents[-1].is_label else table.width - 1
    others = [n for n in found if n != last]
    if last in found and all(contents[n].whole for n in others):
        is_bobs = table.width == 4 and last == 3 and (labelled or len(others) < 3)
        return [last] if is_bobs or not contents[last].whole else found
    return found


def _labels(table: Table, contents: list[Content], score: int) -> list[int]:
    """The columns that may say which scores are genuine. Under a heading, bits need a name that says so."""
    found = [n for n, content in enumerate(contents) if content.has_both_kinds and n != score]
    if table.width == 4 and score == 3 and found[:2] == [0, 1]:
        found = found[2:]  # bob's four columns, of two fingers that are called 0 and 1
    if not table.heading:
        return [n for n in found if contents[n].values <= set(WORDS)] or found
    found = [n for n in found if not DECISION_NAME.search(table.heading[n])]
    named = [n for n in found if any(name.fullmatch(table.heading[n]) for name in (TRUTH_NAME, MATCH_NAME))]
    return [n for n in found if n in named or contents[n].values <= set(WORDS)]


def option(table: Table, roles: Roles) -> str:
    """The `--columns` that gives these roles."""
    names = {place: role for role, place in roles.items()}
    return "--columns " + ",".join(names.get(place, "_") for place in range(table.width))


def title(table: Table, place: int) -> str:
    name = table.heading[place] if table.heading else ""
    return f"column {place + 1} ({name})" if name else f"column {place + 1}"


def _listed(table: Table, places: list[int]) -> str:
    return " and ".join(title(table, place) for place in places[:SHOWN])


def refuse(table: Table, reason: str, readings: list[Roles]) -> NoReturn:
    options = " or ".join(option(table, roles) for roles in readings[:SHOWN])
    raise InputError(f"in {table.name}, {reason}; say which is which, as in {options}")
