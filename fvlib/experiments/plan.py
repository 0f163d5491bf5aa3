"""From the options of an experiment to the samples that train, validate and are scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.arrays import IntArray
from fvlib.data.dataset import Dataset, fingers_of
from fvlib.data.pairs import read_pairs
from fvlib.data.splits import Samples, folds_of, samples_of, to_learn_from
from fvlib.data.utfvp import UTFVP_IMAGES, UTFVP_PROTOCOLS, utfvp_split
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.protocols import check_protocol, default_protocol, enrolment_note, protocol_obstacle


@dataclass(frozen=True)
class Design:
    """What the user has asked for. docs/commands.md describes each."""

    protocol: str | None = None
    pairs: Any = None  # a file, or pairs of names
    folds: int | None = None
    train_on: str | Path | Dataset | None = None
    fingers: str | None = None
    tune: bool = False

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value is not None}
        rivals = {"pairs": ("protocol", "folds", "fingers"), "folds": ("train_on", "fingers")}
        for name, others in rivals.items():
            if name in given and (both := [other for other in others if other in given]):
                raise InputError(f"--{name} and --{both[0].replace('_', '-')} exclude each other; give one")
        if self.folds is not None and (not isinstance(self.folds, int) or self.folds < 2):
            raise InputError(f"--folds takes a whole number from 2, got {self.folds!r}")
        if self.fingers is not None:
            require_choice("--fingers", self.fingers, ("all", "test", "validation"))
        if self.protocol in UTFVP_PROTOCOLS and (self.folds or self.fingers == "all"):
            raise InputError(f"{self.protocol} has a split of its own; leave out --folds and --fingers all")


@dataclass(frozen=True)
class Round:
    """One training and its test. Where nothing is trained, the first two are empty."""

    train: Samples
    validation: Samples
    test: Samples


@dataclass(frozen=True)
class Plan:
    data: Dataset  # with the protocol's own split, if it has one
    part: str
    protocol: str | IntArray  # a name, or pairs of the one round's test samples
    rounds: tuple[Round, ...]
    notes: tuple[str, ...]

    @property
    def protocol_name(self) -> str:
        return self.protocol if isinstance(self.protocol, str) else "pairs"

    @property
    def scored(self) -> Samples:
        return tuple(sample for each in self.rounds for sample in each.test)


def plan_for(data: Dataset, design: Design, trains: bool, source: Dataset | None, is_known: bool) -> Plan:
    """`source` is where to train in place of `data`. A given model has seen some of `data` if `is_known`."""
    if design.pairs is not None:
        return _of_pairs(data, design, trains, source)
    notes = []
    if is_utfvp := design.protocol in UTFVP_PROTOCOLS:
        data = utfvp_split(data, str(design.protocol))
        notes = _utfvp_notes(data, str(design.protocol))
    trains_here = trains and source is None
    if trains_here and design.protocol == "full":
        raise InputError("full leaves no finger to train on; add --train-on DATASET, or use nom or 1vsall")
    holds_out = (trains_here or is_known or is_utfvp) and not design.folds
    part = design.fingers or ("test" if holds_out else "all")
    if trains_here and part != "test" and not design.folds:
        raise InputError(
            "a method that learns cannot be scored on its training fingers; use --fingers test, or --folds K"
        )
    scored = samples_of(data, part)
    protocol = design.protocol or default_protocol(scored)
    check_protocol(protocol, scored)
    if design.folds:
        rounds = _folds(data, design.folds, protocol, trains)
    else:
        rounds = (Round(*_learning(data, trains, source), scored),)
    return Plan(data, part, protocol, rounds, (*notes, enrolment_note(protocol, scored)))


def _learning(data: Dataset, trains: bool, source: Dataset | None) -> tuple[Samples, Samples]:
    if not trains:
        return (), ()
    if source is None:
        return samples_of(data, "train"), samples_of(data, "validation")
    return _enough(source.samples, f"{source.name} has", "add fingers")


def _enough(samples: Samples, whose: str, remedy: str) -> tuple[Samples, Samples]:
    parts = to_learn_from(samples)
    if min(len(fingers_of(part)) for part in parts) < 2:
        count = len(fingers_of(samples))
        raise InputError(f"{whose} {count} fingers, too few to train on 2 and validate on 2; {remedy}")
    return parts


def _folds(data: Dataset, count: int, protocol: str, trains: bool) -> tuple[Round, ...]:
    rounds = []
    for number, (test, others) in enumerate(folds_of(data.samples, count), start=1):
        if obstacle := protocol_obstacle(protocol, test):
            raise InputError(f"fold {number} of {count} has {obstacle.partition(';')[0]}; give fewer folds")
        learning = _enough(others, f"fold {number} leaves", "give more folds") if trains else ((), ())
        rounds.append(Round(*learning, test))
    return tuple(rounds)


def _of_pairs(data: Dataset, design: Design, trains: bool, source: Dataset | None) -> Plan:
    """Methods learn from the fingers that the list does not name."""
    listed = read_pairs(design.pairs, data.samples)
    used, pairs = np.unique(listed, return_inverse=True)
    test = tuple(data.samples[index] for index in used)
    check_protocol(pairs, test)
    if trains and source is None:
        named = set(fingers_of(test))
        others = tuple(sample for sample in data.samples if sample.finger not in named)
        learning = _enough(others, "the pairs leave", "add --train-on DATASET")
    else:
        learning = _learning(data, trains, source)
    return Plan(data, "listed", pairs, (Round(*learning, test),), ())


def _utfvp_notes(data: Dataset, protocol: str) -> list[str]:
    notes = []
    if len(data) != UTFVP_IMAGES:
        notes.append(f"UTFVP has {UTFVP_IMAGES} images and this copy {len(data)}, so the counts will differ.")
    if protocol == "full":
        notes.append("Under full, a quarter of the genuine scores compare an image with itself.")
    return notes
