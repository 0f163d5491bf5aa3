"""The likely readings of a tree whose labels are in doubt, each as a `--pattern`."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from fvlib.data.dataset import finger_numbers, fingers_of, sessions_of
from fvlib.data.path_fields import SESSION_FOLDER, Field, fields_of
from fvlib.data.patterns import pattern_samples

DERIVED = re.compile(r"(^|/)(masks?|labels?|annotations?|rois?|cropped|processed|thumbs)/", re.IGNORECASE)
MOST_READINGS, MOST_SESSIONS = 6, 12


def likely_patterns(files: Mapping[str, Path]) -> list[str]:
    """Each is tried on the files, and comes with what it finds."""
    ((depth, _),) = Counter(name.count("/") for name in files).most_common(1)
    names = [name for name in files if name.count("/") == depth]
    suffixes = {PurePosixPath(name).suffix.lower() for name in names}
    suffix = suffixes.pop() if len(suffixes) == 1 else ".{}"
    found: dict[tuple[bytes, int], str] = {}
    for stem in _stems(fields_of(_of_one_form(names))):
        samples = pattern_samples(stem + suffix, files)
        fingers, sessions = len(fingers_of(samples)), len(sessions_of(samples))
        if 1 < fingers < len(samples) and len(found) < MOST_READINGS:
            counts = f"{fingers} fingers" + f" in {sessions} sessions" * (sessions > 1)
            key = finger_numbers(samples).tobytes(), sessions
            found.setdefault(key, f"--pattern {shlex.quote(stem + suffix)} ({counts})")
    return list(found.values())


def _of_one_form(names: list[str]) -> list[str]:
    """Masks and cropped copies are neither other fingers nor other sessions."""
    return [name for name in names if not DERIVED.search(name)] or names


def _stems(fields: list[Field]) -> Iterator[str]:
    """The finger's name ends after some field, and one other field may be the session."""
    varying = [place for place, field in enumerate(fields) if field.varies]
    certain = [place for place in varying if fields[place].in_folder or fields[place].names_types]
    ends = [place for place in varying if place >= max(certain, default=-1)]
    for session in _sessions(fields, varying):
        # The last field numbers the images, unless the others name no finger.
        usual = [end for end in ends[:-1] if any(place != session for place in varying if place <= end)]
        is_a_guess = session is not None and not fields[session].may_name_occasions
        for end in reversed(usual or ([] if is_a_guess else ends)):
            finger = [place for place in varying if place <= end and place != session]
            for numbers in (True, False) if any(_is_padded(fields[place]) for place in finger) else (False,):
                if finger:
                    yield "".join(
                        _piece(fields, place, finger, session, numbers) for place in range(len(fields))
                    )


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
    role = "session" if place == session else "sample" if place not in finger else "finger"
    if len(finger) > 1 and place == finger[0] and not field.names_types:
        role = "subject"
    if role == "sample" and any(later.varies for later in fields[place + 1 :]):
        role = ""
    follows_letters = not field.before and place > 0
    if follows_letters or (numbers and place in finger and _is_padded(field)):
        return f"{field.before}{_literal(field.values[0].rstrip('0123456789'))}{{{role}:d}}"
    return f"{field.before}{{{role}}}"


def _is_padded(field: Field) -> bool:
    """Whether it spells one number in two ways, as 1 and 01."""
    matches = [re.fullmatch(r"(\D*)([0-9]+)", value) for value in field.distinct]
    numbers = {(match[1], int(match[2])) for match in matches if match}
    return all(matches) and len(numbers) < len(matches) and len({prefix for prefix, _ in numbers}) == 1


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
