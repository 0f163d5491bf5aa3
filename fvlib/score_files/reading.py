"""Reading anyone's scores, also after a spreadsheet has saved them again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.data.dataset import Sample
from fvlib.errors import InputError
from fvlib.evaluation.identification import is_every_pair_once
from fvlib.evaluation.scores import Scores, scores_of_pairs
from fvlib.files.text import label
from fvlib.score_files.cells import ATTACK, GENUINE, LABELS, as_numbers, label_word
from fvlib.score_files.columns import (
    Roles,
    find_roles,
    given_roles,
    may_be_decision,
    name_pairs,
    refuse,
    title,
)
from fvlib.score_files.formats import FAILED
from fvlib.score_files.layout import read_table, side_columns
from fvlib.score_files.table import Table

NO_ATTACK = ("", "none", "nan", "na", "null", "bonafide", "real", "0", "false")
MOST_IN_A_HISTOGRAM = 200_000_000
TAKEN = {
    "score": "the score",
    "label": "the label",
    "gallery": "the enrolled finger",
    "probe": "the probe's finger",
}


@dataclass(frozen=True)
class Trials:
    """A file's comparisons, less any attacks. What the file does not say is None."""

    table: Table
    roles: Roles
    distances: FloatArray
    labelled_genuine: BoolArray | None
    pairs: IntArray | None  # into `samples`
    samples: list[Sample]
    attacks: int

    @property
    def same_finger(self) -> BoolArray | None:
        if self.pairs is None:
            return None
        names = np.array([sample.finger for sample in self.samples], object)
        numbers, _ = pd.factorize(names)
        finger = numbers.astype(np.int32)
        return finger[self.pairs[:, 0]] == finger[self.pairs[:, 1]]

    @property
    def note(self) -> str:
        taken = [
            f"{title(self.table, n)} as {TAKEN[role]}" for role, n in self.roles.items() if role in TAKEN
        ]
        start = f", from line {self.table.skipped + 1}" if self.table.skipped else ""
        attacks = f" Left out {self.attacks} attack rows." if self.attacks else ""
        return f"{self.table.name}: took {', '.join(sorted(taken))}{start}.{attacks}"


def read_systems(
    paths: Sequence[Path], are_distances: bool, columns: str, histogram: bool
) -> Iterator[tuple[Scores, list[str], bool]]:
    """Each system's scores, notes on how they were read, and whether that was from two files.

    Two files are two systems if the first says which of its scores are genuine, and holds both kinds.
    """
    if len(paths) != 2:
        for path in paths:
            yield *read_labelled(path, are_distances, columns), False
        return
    # A pipe can be read only once.
    tables = [_table(paths[0], columns), _table(paths[1], "" if histogram else columns)]
    first = None if histogram else _of_both_kinds(paths[0], tables[0], are_distances, columns)
    if not first:
        yield *_apart(paths, tables, are_distances, columns, histogram), True
        return
    try:
        second = _labelled(paths[1], tables[1], are_distances, columns)
    except InputError as error:
        raise InputError(
            f"{tables[0].name} is no genuine file, for its own columns say otherwise, "
            f"so these are two systems; but {error}"
        ) from None
    yield *first, False
    yield *second, False


def _of_both_kinds(
    path: Path, table: Table, are_distances: bool, columns: str
) -> tuple[Scores, list[str]] | None:
    try:
        scores, notes = _labelled(path, table, are_distances, columns)
    except InputError:
        return None
    return (scores, notes) if len(scores.genuine) and len(scores.impostor) else None


def read_labelled(path: Path, are_distances: bool, columns: str = "") -> tuple[Scores, list[str]]:
    """A file that holds both kinds of score, and a note of how it was read."""
    return _labelled(path, _table(path, columns), are_distances, columns)


def _labelled(path: Path, table: Table, are_distances: bool, columns: str) -> tuple[Scores, list[str]]:
    if not columns and (sides := side_columns(table.heading)):
        return _side_by_side(table, sides, are_distances)
    trials = _read(path, table, are_distances, columns, labelled=True)
    by_label, by_name = trials.labelled_genuine, trials.same_finger
    notes = [] if columns or by_label is None else _check_labels(trials, by_label)
    if by_label is not None and by_name is not None and not np.array_equal(by_label, by_name):
        labels = {role: trials.roles[role] for role in ("label", "score")}
        if by_name.any() and not table.heading:
            names = {role: n for role, n in trials.roles.items() if role != "label"}
            refuse(table, "the label and the fingers' names disagree", [labels, names])
        trials, by_name = replace(trials, roles=labels), None
    if by_name is not None and trials.pairs is not None:
        unordered = is_every_pair_once(trials.pairs, trials.samples)
        scores = scores_of_pairs(trials.distances, trials.pairs, by_name, trials.samples, unordered)
    elif by_label is not None:
        scores = Scores(trials.distances[by_label], trials.distances[~by_label])
    else:
        raise InputError("with one file, --columns must name label, or gallery and probe")
    return scores, [trials.note, *notes]


def _check_labels(trials: Trials, genuine: BoolArray) -> list[str]:
    """Labels that a threshold would give may be the matcher's own decisions, whose EER is always 0."""
    worst_genuine = trials.distances[genuine].max(initial=-np.inf)
    best_impostor = trials.distances[~genuine].min(initial=np.inf)
    if worst_genuine >= best_impostor:
        return []
    table = trials.table
    roles = {role: trials.roles[role] for role in ("label", "score")}
    pairs = {} if trials.attacks else name_pairs(table, roles["score"])
    if any(np.array_equal(same, genuine) for same in pairs.values()):
        return []
    doubt = f"{title(table, roles['label'])} follows the score exactly, as a matcher's decisions would"
    if pairs or may_be_decision(table, roles["label"]):
        names = [{"gallery": first, "probe": second, "score": roles["score"]} for first, second in pairs]
        refuse(table, doubt, [*names, roles])
    return [f"Check that the label is the truth: {doubt}."]


def _side_by_side(table: Table, sides: list[int], are_distances: bool) -> tuple[Scores, list[str]]:
    """One column of genuine scores, and a longer or shorter one of impostors'."""
    both: list[list[FloatArray]] = [[np.empty(0)], [np.empty(0)]]
    for rows in table.chunks():
        for side, found in zip(sides, both, strict=True):
            found.append(_distances(rows[side][rows[side] != ""], table.name, are_distances))
    genuine, impostor = (title(table, side) for side in sides)
    note = f"{table.name}: took {genuine} as the genuine scores, and {impostor} as the impostors'."
    return Scores(np.concatenate(both[0]), np.concatenate(both[1])), [note]


def _apart(
    paths: Sequence[Path], tables: Sequence[Table], are_distances: bool, columns: str, histogram: bool
) -> tuple[Scores, list[str]]:
    """PyEER's two files. With `histogram`, line n of the second counts the scores of n − 1."""
    both = [
        _read(paths[0], tables[0], are_distances, columns, labelled=False),
        _read(paths[1], tables[1], are_distances or histogram, "" if histogram else columns, labelled=False),
    ]
    for trials, wanted, kind in zip(both, (True, False), ("genuine", "impostor"), strict=True):
        for said in (trials.labelled_genuine, trials.same_finger):
            if said is not None and (said != wanted).any():
                raise InputError(
                    f"{trials.table.name} is named as the {kind} file, but its own columns say otherwise; "
                    "name a file of both kinds alone, or the genuine file first, or see --columns"
                )
    impostors = _counted(both[1], are_distances) if histogram else both[1].distances
    return Scores(both[0].distances, impostors), [trials.note for trials in both]


def _counted(histogram: Trials, are_distances: bool) -> FloatArray:
    counts, name = histogram.distances, histogram.table.name
    if not (np.isfinite(counts) & (counts >= 0) & (counts == counts.round())).all():
        raise InputError(f"{name} is no histogram, which holds only counts; leave --histogram out")
    if counts.sum() > MOST_IN_A_HISTOGRAM:
        raise InputError(f"{name} counts over {MOST_IN_A_HISTOGRAM:,} scores, which is the limit")
    scores = np.repeat(np.arange(len(counts), dtype=float), counts.astype(int))
    return scores if are_distances else 0 - scores


def _table(path: Path, columns: str) -> Table:
    return read_table(path, len(columns.split(",")) if columns else 0)


def _read(path: Path, table: Table, are_distances: bool, columns: str, labelled: bool) -> Trials:
    roles = given_roles(columns, table) if columns else find_roles(table, labelled)
    names_fingers = {"gallery", "probe"} <= set(roles)
    distances: list[FloatArray] = [np.empty(0)]
    genuine: list[BoolArray] = [np.empty(0, bool)]
    pairs: list[IntArray] = [np.empty((0, 2), np.int32)]
    numbers: dict[tuple[str, str | None], int] = {}
    attacks = 0
    for rows in table.chunks(ragged=not labelled):
        fake = _attacks(rows, roles, table.name)
        rows = rows[~fake]
        attacks += int(fake.sum())
        found = _distances(rows[roles["score"]], table.name, are_distances)
        if table.width == 4:
            found[_each(rows[2], lambda name: name.endswith(FAILED), bool)] = np.inf
        distances.append(found)
        if "label" in roles:
            genuine.append(_kinds(rows[roles["label"]], table.name) == GENUINE)
        if names_fingers:
            images = rows[roles["image"]] if "image" in roles else rows.index.astype(str)
            enrolled = rows[roles["gallery_image"]] if {"image", "gallery_image"} <= set(roles) else None
            gallery = _numbered(rows[roles["gallery"]], enrolled, numbers, table.name)
            probes = _numbered(rows[roles["probe"]], images, numbers, table.name)
            pairs.append(np.stack([gallery, probes], axis=1))
    return Trials(
        table,
        roles,
        np.concatenate(distances),
        np.concatenate(genuine) if "label" in roles else None,
        np.concatenate(pairs) if names_fingers else None,
        [Sample(image or "", path, finger) for finger, image in numbers],
        attacks,
    )


def _each(cells: pd.Series, function: Callable[[str], Any], kind: type) -> np.ndarray:
    """`function` of every cell. Labels repeat, so each distinct one is looked at once."""
    places, distinct = pd.factorize(cells)
    return np.array(list(map(function, distinct)), kind)[places]


def _attacks(rows: pd.DataFrame, roles: Roles, file: str) -> BoolArray:
    """Fake fingers are neither genuine nor impostors."""
    fake = np.zeros(len(rows), bool)
    if "attack" in roles:
        fake |= _each(rows[roles["attack"]], lambda kind: label_word(kind) not in NO_ATTACK, bool)
    if "probe" in roles:
        fake |= _each(rows[roles["probe"]], re.compile(r"(attack|spoof)(/|$)").match, bool)
    if "label" in roles:
        fake |= _kinds(rows[roles["label"]], file) == ATTACK
    return fake


def _kinds(cells: pd.Series, file: str) -> IntArray:
    def kind(cell: str) -> int:
        if (word := label_word(cell)) not in LABELS:
            line = (cells == cell).idxmax()
            raise InputError(f"{file}, line {line}: {cell!r} is not a label; write 1 for genuine, or 0")
        return LABELS[word]

    return _each(cells, kind, np.int8)


def _numbered(
    fingers: pd.Series, keys: Any, numbers: dict[tuple[str, str | None], int], file: str
) -> IntArray:
    """Each image, or finger with no image named, gets a number, which `numbers` keeps for later rows."""
    finger, spellings = pd.factorize(fingers)
    image, images = ([0], [None]) if keys is None else pd.factorize(keys)
    places, distinct = pd.factorize(finger * len(images) + image)
    names = [label(name) for name in spellings[distinct // len(images)]]
    if "" in names:
        line = fingers.index[np.argmax(places == names.index(""))]
        raise InputError(f"{file}, line {line}: a subject is empty; fill it in")
    images = np.asarray(images, object)[distinct % len(images)]
    found = [numbers.setdefault(pair, len(numbers)) for pair in zip(names, images, strict=True)]
    return np.array(found, np.int32)[places]


def _distances(cells: pd.Series, file: str, are_distances: bool) -> FloatArray:
    """`nan`, and the infinity that is least alike, mark a failure to acquire."""
    values = as_numbers(cells, file)
    distances = values if are_distances else 0 - values
    if (perfect := distances == -np.inf).any():
        raise InputError(
            f"{file}, line {cells.index[perfect.argmax()]}: an infinite score would be the most alike; "
            "write nan for a failure, and see --distances"
        )
    return np.where(np.isnan(distances), np.inf, distances)
