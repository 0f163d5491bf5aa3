"""The likely readings of a tree whose labels are in doubt, each as a `--pattern`."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path, PurePosixPath

from fvlib.data.dataset import finger_numbers, fingers_of, sessions_of
from fvlib.data.labels.path_fields import FORMS, SESSION_FOLDER, Field, fields_of, of_usual_form
from fvlib.data.labels.patterns import pattern_samples

DERIVED = re.compile(rf"(^|/)({FORMS})/", re.IGNORECASE)
MOST_READINGS, MOST_SESSIONS = 6, 12


def likely_patterns(files: Mapping[str, Path]) -> list[str]:
    """Each is tried on the files, and comes with what it finds."""
    depth, _ = Counter(name.count("/") for name in files).most_common(1)[0]
    names = _of_one_form([name for name in files if name.count("/") == depth])
    suffixes = sorted({PurePosixPath(name).suffix.lower() for name in names})
    has_twins = len({name.rpartition(".")[0] for name in names}) < len(names)
    if len(suffixes) > 1 and not has_twins:
        suffixes = [".{}"]
    stems: list[str] = []
    for some in (of_usual_form(names), names):
        if some:
            stems += _stems(fields_of(some))
    stems += _digits(names)
    found: dict[tuple[bytes, int], str] = {}
    for stem, suffix in product(dict.fromkeys(stems), suffixes):
        samples = pattern_samples(stem + suffix, files)
        fingers, sessions = len(fingers_of(samples)), len(sessions_of(samples))
        if 1 < fingers < len(samples) and len(found) < MOST_READINGS:
            counts = f"{fingers} fingers in {sessions} sessions" if sessions > 1 else f"{fingers} fingers"
            key = finger_numbers(samples).tobytes(), sessions
            found.setdefault(key, f"--pattern {shlex.quote(stem + suffix)} ({counts})")
    return list(found.values())


def _of_one_form(names: list[str]) -> list[str]:
    """Masks and cropped copies are neither other fingers nor other sessions."""
    return [name for name in names if not DERIVED.search(name)] or names


def _digits(names: list[str]) -> Iterator[str]:
    """`00102.bmp` may be image 02 of finger 001."""
    if all(re.fullmatch(r"([^/]+/)?[0-9]{3,}\.\w+", name) for name in names):
        folder = "{subject}/" if "/" in names[0] else ""
        for width in (2, 1):
            yield f"{folder}{{finger:d}}{{sample:{width}d}}"


def _stems(fields: list[Field]) -> Iterator[str]:
    """The finger's name ends after some field, and one other field may be the session."""
    varying = [place for place, field in enumerate(fields) if field.varies]
    certain = [place for place in varying if fields[place].in_folder or fields[place].names_types]
    ends = [place for place in varying if place >= max(certain, default=-1)]
    for session in _sessions(fields, varying):
        # The last field numbers the images, unless the others name no finger.
        usual = [end for end in ends[:-1] if any(place != session for place in varying if place <= end)]
        is_a_guess = session is not None and not fields[session].may_name_occasions
        if not usual and is_a_guess:
            continue
        for end in reversed(usual or ends):
            finger = [place for place in varying if place <= end and not _goes_with(fields, place, session)]
            if not finger:
                continue
            is_padded = any(_is_padded(fields[place]) for place in finger)
            for numbers in (True, False) if is_padded else (False,):
                yield "".join(_piece(fields, place, finger, session, numbers) for place in range(len(fields)))


def _goes_with(fields: list[Field], place: int, session: int | None) -> bool:
    """Whether the session tells this field's value, as in `Session 1 (Jan)`."""
    if session is None:
        return False
    pairs = set(zip(fields[session].values, fields[place].values, strict=True))
    return len(pairs) == len(fields[session].distinct)


def _sessions(fields: list[Field], varying: list[int]) -> list[int | None]:
    """The fields that may be the session, the likeliest first. None stands for one session."""
    if named := [place for place in varying if all(map(SESSION_FOLDER.fullmatch, fields[place].distinct))]:
        return [*named]
    if likely := [place for place in varying if fields[place].may_name_occasions]:
        return [*likely, None]
    naming = [place for place in varying if fields[place].names_types]
    # What comes just before `left_index` is whose it is.
    owners = [max((other for other in varying if other < place), default=-1) for place in naming]
    few = [
        place
        for place in varying[:-1]
        if len(fields[place].distinct) <= MOST_SESSIONS
        and not (fields[place].numbers_fingers or place in naming + owners)
    ]
    return [*sorted(few, key=lambda place: len(fields[place].distinct)), None]


def _piece(fields: list[Field], place: int, finger: list[int], session: int | None, numbers: bool) -> str:
    field = fields[place]
    if not field.varies:
        return field.before + _literal(field.values[0])
    if place == session:
        role = "session"
    elif place in finger:
        role = "finger"
    else:
        role = "sample"
    if len(finger) > 1 and place == finger[0] and not field.names_types:
        role = "subject"
    if role == "sample" and any(later.varies for later in fields[place + 1 :]):
        role = ""
    touches = any(not each.before for each in fields[max(place, 1) : place + 2])
    has_gap = bool(re.search("[ _-]", field.values[0]))  # `{}` would stop at it
    if ((touches or has_gap) and _is_numbered(field)) or (numbers and place in finger and _is_padded(field)):
        return f"{field.before}{_literal(field.values[0].rstrip('0123456789'))}{{{role}:d}}"
    return f"{field.before}{{{role}}}"


def _is_numbered(field: Field) -> bool:
    """Whether its values differ only in a last number."""
    prefixes = {value.rstrip("0123456789") for value in field.distinct}
    return len(prefixes) == 1 and not prefixes & field.distinct


def _is_padded(field: Field) -> bool:
    """Whether it spells one number in two ways, as 1 and 01."""
    numbers = {re.sub(r"(?<![0-9])0+(?=[0-9]+$)", "", value) for value in field.distinct}
    return _is_numbered(field) and len(numbers) < len(field.distinct)


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
