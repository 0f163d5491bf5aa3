"""Reasons to doubt that each folder of a user's tree is one finger. A wrong guess gives a wrong EER."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from fvlib.data.dataset import Sample, fingers_of, sessions_of, visits
from fvlib.data.labels.path_fields import DIGIT_WORD, FORMS, OCCASIONS, Field, fields_of, of_usual_form

TYPE_IN_NAME = re.compile(rf"(?<![a-z])(?:{DIGIT_WORD})+(?![a-z])|[左右]|.指", re.IGNORECASE)
NO_FINGER = re.compile(
    rf"(?<![a-z])(?:{OCCASIONS}|{FORMS}|raw|original|retake|redo|copy)(?![a-z])(?:[ _-]?\d+(?![a-z\d]))?"
)


def doubt(samples: Sequence[Sample]) -> str:
    """Why the samples' folders may not be their fingers, or nothing."""
    return next(_doubts(samples), "")


def _doubts(samples: Sequence[Sample]) -> Iterator[str]:
    yield from _nested(fingers_of(samples))
    yield from _unmatched_sessions(samples)
    yield from _types_in_one_folder(samples)
    yield from _twins(samples)
    yield from _two_counters(samples)
    by_depth = defaultdict(list)
    for sample in samples:
        by_depth[sample.finger.count("/")].append(sample)
    groups = list(by_depth.values())
    usual = set(of_usual_form([_less_session(sample) for sample in samples]))
    alike = [sample for sample in samples if _less_session(sample) in usual]
    if 0 < len(alike) < len(samples):
        groups.append(alike)
    for some in groups:
        fields = fields_of([_less_session(sample) for sample in some])
        folders = [field for field in fields if field.varies and field.in_folder]
        files = [field for field in fields if field.varies and not field.in_folder]
        yield from _repeated_folders(some, folders)
        yield from _grids_in_names(some, folders, files)
    yield from _same_but_for_a_word(fingers_of(samples))


def _less_session(sample: Sample) -> str:
    return f"{sample.finger}/{sample.name.rpartition('/')[2]}"


def _twins(samples: Sequence[Sample]) -> Iterator[str]:
    seen: dict[str, str] = {}
    for sample in samples:
        stem = sample.name.rpartition(".")[0]
        first = seen.setdefault(stem, sample.name)
        if first != sample.name:
            yield f"{first} and {sample.name} may be one capture in two formats"


def _two_counters(samples: Sequence[Sample]) -> Iterator[str]:
    """`101`, `102`, `201` and `202` in one folder count two things."""
    matches = [re.fullmatch(r"(.*\d)([01]\d)\.\w+", sample.name) for sample in samples]
    if not all(matches):
        return
    first_images = [match[0] for match in matches if match and match[2] == "01"]
    seen: dict[str, str] = {}
    for name in first_images:
        folder = name.rpartition("/")[0]
        first = seen.setdefault(folder, name)
        if first != name:
            yield f"{first} and {name} are in one folder, and may be the first images of two fingers"


def _same_but_for_a_word(fingers: list[str]) -> Iterator[str]:
    """Such as `ann` and `ann_day2`, or `raw/left` and `enhanced/left`."""
    seen: dict[str, str] = {}
    for finger in fingers:
        rest = " ".join(re.findall(r"[^\W_]+", NO_FINGER.sub("", finger.lower())))
        first = seen.setdefault(rest, finger)
        if first != finger and NO_FINGER.search(f"{first} {finger}".lower()):
            yield f"{first} and {finger} may be one finger or two"


def _nested(fingers: list[str]) -> Iterator[str]:
    known = set(fingers)
    for finger in fingers:
        for parent in map(str, PurePosixPath(finger).parents):
            if parent in known:
                yield f"{parent} holds images, and so does {finger} inside it"


def _unmatched_sessions(samples: Sequence[Sample]) -> Iterator[str]:
    sessions = dict(zip(fingers_of(samples), map(set, visits(samples)), strict=True))
    seen: dict[str, str] = {}
    for finger in sessions:
        plain = re.sub(r"(?<!\d)0+(?=\d)|[ _-]", "", finger.casefold())
        first = seen.setdefault(plain, finger)
        if sessions[first].isdisjoint(sessions[finger]):
            yield f"{first} and {finger} are in different sessions, and may be one finger under two names"
    if len(sessions_of(samples)) > 1 and all(len(each) == 1 for each in sessions.values()):
        yield "no finger's folder has the same name in two sessions"


def _types_in_one_folder(samples: Sequence[Sample]) -> Iterator[str]:
    seen: dict[str, tuple[list[str], str]] = {}
    for sample in samples:
        if words := TYPE_IN_NAME.findall(PurePosixPath(sample.name).stem.lower()):
            first_words, first = seen.setdefault(sample.finger, (words, sample.name))
            if words != first_words:
                yield f"{first} and {sample.name} are in one folder, and seem to be different fingers"


def _repeated_folders(samples: Sequence[Sample], fields: list[Field]) -> Iterator[str]:
    """`day1/3` and `day2/3` may be one finger. `ann/left` and `bob/left` are two."""
    fields = _less_repeats(fields)
    people = [field for field in fields if not (field.names_types or field.numbers_fingers)]
    # Few folders that each hold f1 to f60 are sessions, and many that each hold f1 and f2 are people.
    most_people = max((10 if field.numbers_people else len(field.distinct) for field in people), default=0)
    numbered = [field for field in fields if field.numbers_fingers]
    rivals = people + [field for field in numbered if len(field.distinct) > min(most_people, 10)]
    for field in people:
        if field.names_occasions and len(fields) == 1:
            yield f"{' and '.join(sorted(field.distinct)[:2])} seem to be occasions, not fingers"
        if len(fields) > 1 and (len(rivals) > 1 or field.may_name_occasions):
            others = [other.values for other in fields if other is not field]
            if not field.may_name_occasions and not _recur(field, others):
                continue
            rest_of_paths = zip(*others, strict=True)
            seen: dict[tuple[str, ...], str] = {}
            for sample, rest in zip(samples, rest_of_paths, strict=True):
                first = seen.setdefault(rest, sample.finger)
                if first != sample.finger:
                    yield f"{first} and {sample.finger} may be one finger or two"


def _less_repeats(fields: list[Field]) -> list[Field]:
    """In `Session 1 (Jan)`, the month says nothing more."""
    kept: list[Field] = []
    for field in fields:
        if all(_recur(field, [other.values]) or _recur(other, [field.values]) for other in kept):
            kept.append(field)
    return kept


def _grids_in_names(samples: Sequence[Sample], folders: list[Field], files: list[Field]) -> Iterator[str]:
    """`1_1`, `1_2`, `2_1` and `2_2` in one folder may be two fingers."""
    fingers = [sample.finger for sample in samples]
    sessions = [sample.session for sample in samples]
    inner = [field for field in files if _recur(field, [fingers, sessions])]
    has_numbered_fingers = any(field.numbers_fingers for field in folders)
    has_digits = any(field.names_digits for field in folders)
    has_owners = not all(field.names_types for field in folders)
    is_settled = has_numbered_fingers or (has_digits and has_owners)
    for field in inner:
        is_settled |= field.is_date  # the time follows
        groups = field is not inner[-1] and len(set(zip(fingers, field.values, strict=True))) < len(fingers)
        names_sessions = field.may_name_occasions and not field.is_date
        if field.names_types or names_sessions or (groups and (field.numbers_fingers or not is_settled)):
            yield f"the names in one folder, such as {samples[0].name}, may tell fingers or sessions apart"


def _recur(field: Field, others: Sequence[Sequence[str]]) -> bool:
    """Whether the same other values come with several of the field's."""
    rest = list(zip(*others, strict=True))
    return len(set(zip(rest, field.values, strict=True))) > len(set(rest))
