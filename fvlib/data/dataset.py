"""A dataset: which images there are, and whose fingers they show. Pixels are read on demand."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.data.images import read_image
from fvlib.data.synthetic import Capture, render

HANDS = ("left", "right")
DIGITS = ("thumb", "index", "middle", "ring", "little")
TYPE_SPELLINGS = {"l": "left", "r": "right", "fore": "index", "forefinger": "index", "pinky": "little"}


@dataclass(frozen=True)
class Sample:
    """One image. All labels are text, and `name` is what messages call it."""

    name: str
    source: Path | Capture
    finger: str
    session: str = "1"
    subject: str = ""
    sample: str = ""
    split: str = ""
    mask: Path | None = None
    hand: str = ""  # left or right, where the dataset knows
    digit: str = ""  # one of DIGITS, likewise
    markings: tuple[Path, ...] = ()  # the vessels as people marked them, one file for each observer
    source_digest: str = ""  # of an exported region: that of the raw picture which it was made from

    def read(self) -> FloatArray:
        return read_image(self.source) if isinstance(self.source, Path) else render(self.source).image

    def read_mask(self) -> BoolArray | None:
        """The finger mask that a manifest gave, if any."""
        return None if self.mask is None else _read_binary(self.mask)

    def read_vessels(self) -> list[BoolArray]:
        """Where the vessels truly are: the generator's own mask, or each observer's marking."""
        if isinstance(self.source, Capture):
            return [render(self.source).vein_mask]
        return list(map(_read_binary, self.markings))


def _read_binary(path: Path) -> BoolArray:
    grey = read_image(path)
    return grey > grey.max() / 2  # masks are saved as 0/1 as often as 0/255


@dataclass(frozen=True)
class Dataset:
    """Samples in subject, finger, session and sample order."""

    name: str
    layout: str
    samples: tuple[Sample, ...]
    cropped: bool = False
    notes: tuple[str, ...] = ()  # on how the labels were taken, and what was left out
    left_out: dict[str, str] = field(default_factory=dict, hash=False)  # why, for each picture
    assigned_split: bool = False  # whether the samples' split is fvlib's, and did not come with them
    manifest: Path | None = None  # one that was found in its folder

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}: {len(self)} images, {len(self.fingers)} fingers, "
            f"{len(self.sessions)} sessions, {self.layout} layout)"
        )

    @property
    def fingers(self) -> list[str]:
        return fingers_of(self.samples)

    @property
    def sessions(self) -> list[str]:
        return sessions_of(self.samples)

    @property
    def synthetic(self) -> bool:
        return self.layout == "synthetic"

    @property
    def retinas(self) -> bool:
        """Whether it shows eyes. Each then stands for a finger."""
        return self.layout == "chase"


def finger_type(description: str) -> tuple[str, str]:
    """The hand and the digit that a text such as `L_Fore` or `right index` names. Either may be empty."""
    words = [TYPE_SPELLINGS.get(word, word) for word in re.findall("[a-z]+", description.lower())]
    hand = next((word for word in words if word in HANDS), "")
    digit = next((word for word in words if word in DIGITS), "")
    return hand, digit


def fingers_of(samples: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(sample.finger for sample in samples))


def owners_of(samples: Sequence[Sample]) -> list[str]:
    """Each sample's subject, or its finger where that is unknown."""
    return [sample.subject or sample.finger for sample in samples]


def files_of(samples: Sequence[Sample]) -> list[Path]:
    named = (file for sample in samples for file in (sample.source, sample.mask, *sample.markings))
    return [file for file in named if isinstance(file, Path)]


def finger_numbers(samples: Sequence[Sample]) -> IntArray:
    """Each sample's finger, as its place in `fingers_of`."""
    numbers = {finger: number for number, finger in enumerate(fingers_of(samples))}
    return np.array([numbers[sample.finger] for sample in samples])


def printable(name: str) -> str:
    """A file's name with any bytes that are not text escaped, so that it can be written and drawn."""
    return name.encode(errors="backslashreplace").decode()


def shows_any(samples: Sequence[Sample], fingers: Iterable[str]) -> BoolArray:
    """Whether each sample is of one of these fingers."""
    wanted = set(fingers)
    return np.array([sample.finger in wanted for sample in samples], bool)


def visits(samples: Iterable[Sample]) -> list[dict[str, list[Sample]]]:
    """For each finger, its samples by session."""
    found: dict[str, dict[str, list[Sample]]] = {}
    for sample in samples:
        found.setdefault(sample.finger, {}).setdefault(sample.session, []).append(sample)
    return list(found.values())


def sessions_of(samples: Sequence[Sample]) -> list[str]:
    return sorted({sample.session for sample in samples}, key=_natural)


def in_order(samples: Iterable[Sample]) -> tuple[Sample, ...]:
    def place(sample: Sample) -> list[tuple[list[str | int], str]]:
        labels = sample.subject, sample.finger, sample.session, sample.sample, sample.name
        return [_natural(label) for label in labels]

    return tuple(sorted(samples, key=place))


def _natural(label: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, and keeps 001 and 1 apart."""
    parts = re.split(r"([0-9]+)", label)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], label
