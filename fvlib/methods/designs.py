"""The comparisons that Qin et al. 2013 make on their databases A and B, laid on any dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fvlib.arrays import IntArray, Shape
from fvlib.data.dataset import Sample, finger_numbers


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
