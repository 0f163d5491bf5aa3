"""The comparisons that Qin et al. 2013 make on their databases A and B, laid on any dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.data.dataset import DIGITS, HANDS, Sample, finger_numbers, in_order, visits
from fvlib.evaluation.scores import Scores, scores_of_pairs

Halves = tuple[BoolArray, BoolArray]  # which trials train, and which test


@dataclass(frozen=True)
class Design:
    """A database's region size, its images a finger, and how its protocol pairs and groups them."""

    name: str
    shape: Shape
    images: int
    halves_impostors: bool
    names_hands: bool


DATABASE_A = Design("A", (83, 221), 10, halves_impostors=True, names_hands=False)
DATABASE_B = Design("B", (90, 201), 4, halves_impostors=False, names_hands=True)


@dataclass(frozen=True)
class Trials:
    """Pairs of samples, as rows of (gallery, probe), with each method's distances."""

    samples: tuple[Sample, ...]
    pairs: IntArray
    distances: dict[str, FloatArray]

    @property
    def fingers(self) -> IntArray:
        """The two fingers of each pair, as numbers."""
        return finger_numbers(self.samples)[self.pairs]

    @cached_property
    def genuine(self) -> BoolArray:
        return np.equal(*self.fingers.T)

    def scores(self, method: str) -> Scores:
        return self.scores_from(self.distances[method])

    def scores_from(self, distances: FloatArray) -> Scores:
        """Any other distances of these pairs."""
        return scores_of_pairs(distances, self.pairs, self.genuine, self.samples, unordered=True)

    def among(self, chosen: BoolArray) -> Trials:
        """The trials between chosen samples."""
        return self.where(chosen[self.pairs[:, 0]] & chosen[self.pairs[:, 1]])

    def where(self, kept: BoolArray) -> Trials:
        return Trials(self.samples, self.pairs[kept], {k: v[kept] for k, v in self.distances.items()})


def spread_over_sessions(samples: Sequence[Sample], most: int) -> tuple[Sample, ...]:
    """At most `most` images of each finger: the first of each session, then the second, and so on."""
    in_turn = ([s for turn in zip_longest(*each.values()) for s in turn if s] for each in visits(samples))
    return in_order(sample for images in in_turn for sample in images[:most])


def trial_pairs(samples: Sequence[Sample], design: Design, rng: np.random.Generator) -> IntArray:
    """All pairs within a finger, and the design's pairs between fingers. The earlier image is the gallery.

    B takes every pair of images. A halves each finger's images at random, and matches the earlier finger's
    first half with the later finger's second half.
    """
    finger = finger_numbers(samples)
    as_gallery, as_probe = np.ones((2, len(samples)), bool)
    if design.halves_impostors:
        for number in np.unique(finger):
            images = rng.permutation(np.flatnonzero(finger == number))
            as_gallery[images[(len(images) + 1) // 2 :]] = as_probe[images[: len(images) // 2]] = False
    rows = []
    for gallery in range(len(samples)):
        later = np.arange(gallery + 1, len(samples))
        probes = later[(finger[later] == finger[gallery]) | (as_gallery[gallery] & as_probe[later])]
        rows.append(np.stack([np.full_like(probes, gallery), probes], axis=1))
    return np.concatenate(rows)


def finger_types(samples: Sequence[Sample], design: Design) -> dict[str, BoolArray]:
    """The samples of each type of finger that the dataset knows, if it has more than one, and then all."""
    names = [f"{hand}-{digit}" for hand in HANDS for digit in DIGITS] if design.names_hands else []
    types = np.array(
        [f"{s.hand}-{s.digit}" if design.names_hands and s.hand and s.digit else s.digit for s in samples]
    )
    known = {name: types == name for name in (*names, *DIGITS) if name in types}
    return (known if len(known) > 1 else {}) | {"all": np.ones(len(samples), bool)}


def random_halves(trials: Trials, rng: np.random.Generator) -> Halves:
    """The paper's: half of the genuine and half of the impostor scores, so every finger is on both sides."""
    train, genuine = np.zeros(len(trials.pairs), bool), trials.genuine
    for kind in (np.flatnonzero(genuine), np.flatnonzero(~genuine)):
        train[rng.choice(kind, len(kind) // 2, replace=False)] = True
    return train, ~train


def finger_halves(trials: Trials, rng: np.random.Generator) -> Halves:
    """The scores among half of the fingers, and those among the others."""
    fingers = trials.fingers
    paired = np.unique(fingers[np.equal(*fingers.T)])  # so that both halves have genuine scores
    first = np.isin(fingers, rng.choice(paired, len(paired) // 2, replace=False))
    return first[:, 0] & first[:, 1], ~first[:, 0] & ~first[:, 1]
