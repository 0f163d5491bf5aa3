"""The fields of a user's paths: `p0/left_index_10.png` has `p0`, `left_index` and `10`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

SESSION_FOLDER = re.compile(r"session[ _-]?0*(\d+)|(\d+)(?:st|nd|rd|th)[ _-]?session", re.IGNORECASE)
DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]?\d[-_.][0-3]?\d[-_.](?:19|20)\d\d"
OCCASIONS = (
    "session|sess|set|day|visit|week|month|round|run|trial|take|attempt|scanner|sensor|device|camera|batch|"
    "train|training|val|valid|validation|test|testing|gallery|enroll?|enroll?ment|probes?|query|"
    "first|second|before|after|morning|evening|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)
OCCASION = re.compile(rf"(?:{OCCASIONS})[ _-]?\d*|{DATE}|{SESSION_FOLDER.pattern}|第.+[次天]", re.IGNORECASE)
FORMS = "masks?|labels?|annotations?|rois?|crop|cropped|processed|enhanced|segmented|thumbnails?|thumbs"
PEOPLE = "person|subject|subj|user|participant|volunteer|patient"
DIGIT_WORD = "left|right|thumb|index|fore|middle|ring|little|pinky|small"
TYPE_WORD = re.compile(
    rf"(?:{DIGIT_WORD}|finger|hand)+|[lr][timrlph]?|[左右][手]?.{{0,3}}|.{{1,2}}指", re.IGNORECASE
)
HAND = re.compile(r"(?:left|right|[lr左右])[ _-]?(?:hand|手)?", re.IGNORECASE)
NUMBERED_FINGER = re.compile(r"(?:f|finger|[lr])[ _-]?\d+", re.IGNORECASE)
# `f1s2` and `001L3` come apart where letters follow a number, but `1st` does not.
WORD = r"[^ _.-]*?\d(?=[^\W\d_])(?!(?:st|nd|rd|th)(?![a-z]))|[^ _.-]+"
TOKEN = re.compile(
    rf"((?:{DATE})(?!\d)|(?:{OCCASIONS}|{PEOPLE}|finger)[ _-]\d+(?![^ _.-])|{WORD})", re.IGNORECASE
)


@dataclass(frozen=True)
class Field:
    """One place in the paths, and what each path has there."""

    before: str  # the text between it and the field before
    values: tuple[str, ...]
    in_folder: bool

    @property
    def distinct(self) -> set[str]:
        return set(self.values)

    @property
    def varies(self) -> bool:
        return len(self.distinct) > 1

    @property
    def names_occasions(self) -> bool:
        return all(map(OCCASION.fullmatch, self.distinct))

    @property
    def may_name_occasions(self) -> bool:
        """Such as s1 and s2, which would be subjects if there were more."""
        few = len(self.distinct) <= 3 and all(re.fullmatch(r"[sdtvSDTV]0?\d", v) for v in self.distinct)
        return few or self.names_occasions

    @property
    def names_types(self) -> bool:
        return all(_is_type(value) for value in self.distinct)

    @property
    def names_digits(self) -> bool:
        """Whether it says which finger of the hand, as `ring` and `L_Fore` do, and `left` does not."""
        return self.names_types and not all(HAND.fullmatch(value) for value in self.distinct)

    @property
    def numbers_people(self) -> bool:
        return all(re.fullmatch(rf"(?:p|{PEOPLE})[ _-]?\d+", value.lower()) for value in self.distinct)

    @property
    def is_date(self) -> bool:
        return all(re.fullmatch(DATE, value) for value in self.distinct)

    @property
    def numbers_fingers(self) -> bool:
        return all(map(NUMBERED_FINGER.fullmatch, self.distinct))


def fields_of(names: Sequence[str]) -> list[Field]:
    """The paths are equally deep. The suffix is no field."""
    *folders, files = zip(*(name.split("/") for name in names), strict=True)
    levels = [_fields(level, True) for level in folders]
    levels.append(_fields([PurePosixPath(file).stem for file in files], False))
    fields = []
    for depth, level in enumerate(levels):
        for place, field in enumerate(level):
            slash = "/" if depth > 0 and place == 0 else ""
            fields.append(Field(slash + field.before, field.values, field.in_folder))
    return fields


def of_usual_form(names: Sequence[str]) -> list[str]:
    """The paths of the form that most have, if any: one `3 - Copy.png` must not hide their fields."""
    stems = [str(PurePosixPath(name).with_suffix("")).split("/") for name in names]
    parts = {part for stem in stems for part in stem}
    gaps = {part: tuple(TOKEN.split(part)[::2]) for part in parts}
    forms = [tuple(gaps[part] for part in stem) for stem in stems]
    usual, count = Counter(forms).most_common(1)[0]
    if 2 * count <= len(names):
        return []
    return [name for name, form in zip(names, forms, strict=True) if form == usual]


def _fields(names: Sequence[str], in_folder: bool) -> list[Field]:
    """One level's fields: its words if every name has them alike, else what comes before a last number."""
    distinct = set(names)
    for split in (lambda name: _words(name, in_folder), _last_number):
        pieces = {name: split(name) for name in distinct}
        gaps = {tuple(each[::2]) for each in pieces.values()}
        if len(gaps) != 1:
            continue
        between = gaps.pop()
        if len(between) > 1 and not between[-1]:
            values = zip(*(pieces[name][1::2] for name in names), strict=True)
            return [Field(gap, column, in_folder) for gap, column in zip(between, values, strict=False)]
    return [Field("", tuple(names), in_folder)]


def _words(name: str, in_folder: bool) -> list[str]:
    """Gaps and fields in turn. `Mary Ann` and `left_index` are one field each, and a file `LI2` is two."""
    parts = TOKEN.split(name)
    pieces = [parts[0]]
    for kind, run in groupby(zip(parts[1::2], parts[2::2], strict=True), lambda pair: _kind(pair[0])):
        texts = [text for pair in run for text in pair]
        pieces += ["".join(texts[:-1]), texts[-1]] if kind else texts
    if not in_folder and len(pieces) > 1 and (last := re.fullmatch(r"(\D+)(\d+)", pieces[-2])):
        pieces[-2:-1] = last[1], "", last[2]
    return pieces


def _last_number(name: str) -> list[str]:
    match = re.fullmatch(r"(.*[^ _.-])([ _.-]+)(\d+)", name)
    return ["", match[1], match[2], match[3], ""] if match else ["", name, ""]


def _kind(word: str) -> str:
    """Neighbouring words of one kind belong together. Numbers and occasions stand alone."""
    if re.search(r"\d", word) or OCCASION.fullmatch(word):
        return ""
    return "type" if TYPE_WORD.fullmatch(word) else "name"


def _is_type(value: str) -> bool:
    return all(map(TYPE_WORD.fullmatch, re.split(r"[ _.-]+", value)))
