"""Training, validation and test fingers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, zip_longest
from operator import not_

from fvlib.compute.threads import spans
from fvlib.data.dataset import Dataset, Sample, fingers_of, in_order, owners_of, visits
from fvlib.errors import InputError, require_choice

PAPER_FINGERS = {"train": 55, "validation": 50, "test": 105}
PARTS = tuple(PAPER_FINGERS)
VALIDATING = 0.25  # of the subjects, where none is kept for a test

Samples = tuple[Sample, ...]


def split_fingers(data: Dataset) -> dict[str, list[str]]:
    """The fingers of each part: a manifest's own split, else 55 : 50 : 105 in subject order."""
    fingers = data.fingers
    if data.samples[0].split:
        part_of: dict[str, str] = {}
        for sample in data.samples:
            if part_of.setdefault(sample.finger, sample.split) != sample.split:
                raise InputError(f"finger {sample.finger!r} is in two splits; give all its images one split")
        return {part: [finger for finger in fingers if part_of[finger] == part] for part in PARTS}
    train, validation, _ = _proportions(len(fingers))
    held_out = train + validation
    return {"train": fingers[:train], "validation": fingers[train:held_out], "test": fingers[held_out:]}


def _proportions(fingers: int) -> tuple[int, int, int]:
    train = round(fingers * PAPER_FINGERS["train"] / sum(PAPER_FINGERS.values()))
    return train, fingers // 2 - train, fingers - fingers // 2


def subset(data: Dataset, fingers: int, images: int) -> Dataset:
    """At most `fingers` fingers and `images` images a session (0 for all). No finger changes its part."""
    limits = _proportions(fingers) if fingers else (None,) * len(PARTS)
    split = split_fingers(data)
    part_of = {}
    for part, limit in zip(PARTS, limits, strict=True):
        for finger in split[part][:limit]:
            part_of[finger] = part
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    for sample in data.samples:
        seen[sample.finger, sample.session] += 1
        if sample.finger in part_of and (not images or seen[sample.finger, sample.session] <= images):
            kept.append(replace(sample, split=part_of[sample.finger]))
    is_assigned = data.assigned_split or not data.samples[0].split
    return replace(data, samples=tuple(kept), assigned_split=is_assigned)


def samples_of(data: Dataset, part: str) -> tuple[Sample, ...]:
    """The samples of one part, or of `all`."""
    require_choice("set of fingers", part, ("all", *PARTS))
    fingers = set(data.fingers if part == "all" else split_fingers(data)[part])
    if len(fingers) < 2:
        raise InputError(
            f"{data.name} has {len(fingers)} {part} fingers, and 2 are needed; "
            "add fingers (8 fill every split), or assign them in a manifest's split column"
        )
    return tuple(sample for sample in data.samples if sample.finger in fingers)


def with_split(data: Dataset, part_of: Mapping[str, str]) -> Dataset:
    """Each finger in the part that is given for it, and the others in `test`."""
    return replace(data, samples=tuple(replace(s, split=part_of.get(s.finger, "test")) for s in data.samples))


def to_learn_from(samples: Sequence[Sample]) -> tuple[Samples, Samples]:
    """Training and validation samples. The last quarter of the subjects validate, with 2 fingers or more."""
    owners = list(dict.fromkeys(owners_of(samples)))
    validation, train = _parted(samples, owners[-max(1, round(VALIDATING * len(owners))) :])
    if len(fingers_of(validation)) < 2:
        validation, train = _parted(samples, owners[-2:])
    return train, validation


def folds_of(samples: Sequence[Sample], count: int) -> Iterator[tuple[Samples, Samples]]:
    """Each fold's samples and all the others'. A fold is a run of whole subjects."""
    owners = list(dict.fromkeys(owners_of(samples)))
    if count > len(owners):
        raise InputError(f"{len(owners)} subjects cannot fill {count} folds; give fewer folds")
    return (_parted(samples, owners[run]) for run in spans(len(owners), len(owners), count))


def _parted(samples: Sequence[Sample], owners: Sequence[str]) -> tuple[Samples, Samples]:
    wanted = set(owners)
    inside = [owner in wanted for owner in owners_of(samples)]
    return tuple(compress(samples, inside)), tuple(compress(samples, map(not_, inside)))


def spread_over_sessions(samples: Sequence[Sample], most: int) -> tuple[Sample, ...]:
    """At most `most` images of each finger: the first of each session, then the second, and so on."""
    kept = []
    for sessions in visits(samples):
        turns = zip_longest(*sessions.values())
        in_turn = [sample for turn in turns for sample in turn if sample is not None]
        kept += in_turn[:most]
    return in_order(kept)
