"""How UTFVP's protocols divide its fingers, as bob.bio.vein describes them."""

from fvlib.data.dataset import Dataset, Sample, fingers_of
from fvlib.data.splits import to_learn_from, with_split
from fvlib.errors import InputError

UTFVP_PROTOCOLS = ("nom", "full", "1vsall")
UTFVP_IMAGES = 1440
LAST_SUBJECTS = {"train": 10, "validation": 28}  # of nom; the later ones are its evaluation set
ONE_FINGER_TRAINS = 35  # subjects, in 1vsall


def utfvp_split(data: Dataset, protocol: str) -> Dataset:
    if data.layout != "utfvp":
        instead = "cross-pairs" if protocol == "nom" else "all-pairs"
        raise InputError(f"the {protocol} protocol is UTFVP's, and {data.name} is not that; use {instead}")
    parts: dict[str, str] = {}
    if protocol == "nom":
        for sample in data.samples:
            earlier = (part for part, last in LAST_SUBJECTS.items() if int(sample.subject) <= last)
            parts[sample.finger] = next(earlier, "test")
    elif protocol == "1vsall":
        train, validation = to_learn_from([sample for sample in data.samples if _trains(sample)])
        parts = dict.fromkeys(fingers_of(train), "train") | dict.fromkeys(
            fingers_of(validation), "validation"
        )
    return with_split(data, parts)


def _trains(sample: Sample) -> bool:
    """Finger 1 of subject 1, finger 2 of subject 2, and so on, round the six fingers."""
    subject, finger = map(int, sample.finger.split("/"))
    return subject <= ONE_FINGER_TRAINS and finger == (subject - 1) % 6 + 1
