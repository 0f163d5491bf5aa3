"""Which label each column of a manifest holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from fvlib.errors import InputError

SOURCE_DIGEST = "#source_digest"  # an export's, and the only column with a `#` that is read
# The names that each column goes by, less an ending such as `_id`.
SPELLINGS = {
    "path": (
        *("file", "filename", "filepath", "file_path", "relative_path", "rel_path", "文件名", "路径"),
        *("image", "image_path", "image_file", "img", "img_path", "picture"),
    ),
    "finger": ("label", "class", "identity", "手指"),
    "session": ("visit", "sess", "timepoint", "time_point"),
    "subject": ("person", "participant", "user", "patient", "volunteer", "individual", "client"),
    "sample": ("shot", "capture", "take"),
    "split": ("set", "subset", "partition"),
    "mask": ("mask_path", "mask_file"),
    "finger_type": (),
    "hand": ("side",),
    SOURCE_DIGEST: (),
}
LABEL_LIKE = re.compile(r"(^|_)(id|name|who|day|date|week|digit)($|_)|subj|person|finger|hand|session|label")
MEASURE = re.compile(r"quality|note|comment|remark|width|height|size|exposure|gain|bright|score|time|format")
ENDING = re.compile(r"_?(id|no|nr|num|number|name|code)$")


def roles_of(heading: Sequence[str]) -> list[str]:
    """Each column's role, or nothing. A role's own name beats its other spellings."""
    roles = [name if name in SPELLINGS else "" for name in heading]
    stems = [ENDING.sub("", name) for name in heading]
    for role, others in SPELLINGS.items():
        for spelling in (role, *others):
            for names in (heading, stems):
                places = [place for place, name in enumerate(names) if name == spelling and not roles[place]]
                if not places or role in roles:
                    continue
                # `image_id` is a number, and `image_name` a path.
                is_a_number = role == "path" and names is stems and "name" not in heading[places[0]]
                if not is_a_number:
                    roles[places[0]] = role
    return roles


def refuse_ignored_labels(
    file: str, others: Mapping[str, Sequence[str]], fingers: Sequence[str], sessions: Sequence[str]
) -> None:
    """A column with no role that parts each finger's images into groups may be the subject or the session."""
    doubtful = [name for name, values in others.items() if parts_fingers(name, values, fingers, sessions)]
    if doubtful:
        raise InputError(
            f"in {file}, {' and '.join(map(repr, doubtful))} may be a label, since it parts fingers into "
            f"groups; head it subject, hand, session or sample, or '#{doubtful[0]}' to leave it unused"
        )


def parts_fingers(name: str, values: Sequence[str], fingers: Sequence[str], sessions: Sequence[str]) -> bool:
    if MEASURE.search(name) or not all(values):
        return False
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    visits = defaultdict(set)
    for value, finger, session in zip(values, fingers, sessions, strict=True):
        groups[finger][value] += 1
        visits[finger, session].add(value)
    parted = {finger for (finger, _), seen in visits.items() if len(seen) > 1}
    if LABEL_LIKE.search(name):
        return any(max(groups[finger].values()) > 1 for finger in parted)
    return 2 * sum(min(groups[finger].values()) > 1 for finger in parted) > len(groups)
