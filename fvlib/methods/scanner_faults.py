"""Faults of a scanner or a session, which no single image shows and which spoil every method."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations

import cv2
import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.threads import spans, thread_map
from fvlib.data.dataset import Dataset, Sample
from fvlib.errors import AcquisitionError
from fvlib.matching.elastic import elastic_distances
from fvlib.regions.resize import resize
from fvlib.regions.roi import find_finger, lies_vertically
from fvlib.veins.ridges import elastic_templates

FINGERS = 10  # that each check looks at
FLIPS = {
    "turned by 180°": (-1, -1),
    "mirrored across the finger": (-1, 1),
    "mirrored along the finger": (1, -1),
}
CLEARLY_NEARER = 0.12  # by `elastic-ridges`
SIDE, ASIDE = 96, 5  # of the copy on which dirt is sought, and a shift that takes dirt off itself
DIRTY = 0.15  # how much better strangers' images correlate in place than shifted


def scanner_notes(data: Dataset, sessions: bool = True) -> list[str]:
    """What is wrong, if anything. The check of the `sessions` takes longer than that for dirt."""
    if data.synthetic or data.retinas:
        return []
    return shared_dirt(data) + (turned_sessions(data) if sessions else [])


def turned_sessions(data: Dataset) -> list[str]:
    """A note for each session whose images match the first one's only when they are turned or mirrored."""
    first_images: dict[str, dict[str, Sample]] = defaultdict(dict)
    for sample in data.samples:
        first_images[sample.session].setdefault(sample.finger, sample)
    first, *others = data.sessions
    notes = []
    for session in others:
        fingers = _some([finger for finger in first_images[session] if finger in first_images[first]])
        pairs = [(first_images[first][finger], first_images[session][finger]) for finger in fingers]
        if how := _how_turned(
            _of_usable(lambda pair: [sample.read() for sample in pair], pairs), data.cropped
        ):
            notes.append(
                f"Session {session!r} is {how} from session {first!r}, so its fingers will not match. "
                "Put its images the same way round."
            )
    return notes


def flip_that_matches(gallery: Sequence[IntArray], probes: Sequence[IntArray]) -> str:
    """One of `FLIPS`, if it brings most of these pairs of ridge templates clearly nearer."""
    gains = []
    for template, probe in zip(gallery, probes, strict=True):
        # A flip one way alone swaps the two diagonals, which each scale's third channel tells apart.
        flipped = [
            probe[::down, ::along] * np.resize(np.array([1, 1, down * along], np.int8), probe.shape[2])
            for down, along in FLIPS.values()
        ]
        as_given, *others = elastic_distances(template, [probe, *flipped])
        gains.append(as_given - np.array(others))
    typical = np.median(gains, axis=0)
    return list(FLIPS)[typical.argmax()] if typical.max() > CLEARLY_NEARER * (1 + 1 / len(gains)) else ""


def shared_dirt(data: Dataset) -> list[str]:
    """A note if different fingers' images have one pattern in the same place."""
    one_each = list({sample.finger: sample for sample in data.samples}.values())
    details = _of_usable(lambda sample: _details(sample.read(), data.cropped), _some(one_each))
    gains = [
        _correlation(a, b) - _correlation(a[:, ASIDE:], b[:, :-ASIDE]) for a, b in combinations(details, 2)
    ]
    if len(gains) < 3 or np.median(gains) < DIRTY:
        return []
    return [
        "Different fingers' images share one pattern, such as dirt on the glass, which makes strangers "
        "alike. Clean the scanner, or divide each image by one of the empty view."
    ]


def _how_turned(pairs: list[list[FloatArray]], cropped: bool) -> str:
    if not pairs:
        return ""
    first, second = np.mean([[lies_vertically(image, cropped) for image in pair] for pair in pairs], axis=0)
    if abs(first - second) > 0.5:
        return "turned by a quarter"
    templates = _of_usable(lambda pair: elastic_templates(pair, cropped, bool(first > 0.5)), pairs)
    return flip_that_matches(*zip(*templates, strict=True)) if templates else ""


def _details(image: FloatArray, cropped: bool) -> FloatArray:
    """What is of a vein's size, where it lies in the image; 0 off the finger, and near its edges."""
    vertical = lies_vertically(image, cropped)
    mask = np.ones(image.shape, bool) if cropped else find_finger(image, vertical=vertical)
    grey, finger = (resize(np.rot90(each, vertical), (SIDE, SIDE)) for each in (image, mask))
    log = cv2.GaussianBlur(np.log(grey.clip(0) + np.float32(0.01)), (0, 0), 1)
    return (log - cv2.blur(log, (7, 1))) * cv2.erode(np.uint8(finger > 0.5), np.ones((13, 13)), borderValue=0)


def _correlation(a: FloatArray, b: FloatArray) -> float:
    """Of the signs, so that one bold vein cannot sway it."""
    both = (a != 0) & (b != 0)
    return float(np.sign(a * b).sum() / max(np.count_nonzero(both), SIDE))


def _some[Item](items: list[Item]) -> list[Item]:
    return [items[run.start] for run in spans(len(items), max(len(items), 1), FINGERS)]


def _of_usable[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    def attempt(item: Item) -> list[Result]:
        with suppress(AcquisitionError):
            return [function(item)]
        return []

    return [result for results in thread_map(attempt, items) for result in results]
