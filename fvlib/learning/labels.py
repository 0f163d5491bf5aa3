"""Automatic labels from the seven baselines, and balanced training examples (Qin & Wang 2019, §2.1)."""

from dataclasses import dataclass

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.errors import InputError
from fvlib.veins.baselines import BASELINES, detect_unscaled, paper_areas

VEIN, BACKGROUND, UNLABELLED = 1, 0, -1
PER_IMAGE = 80  # of each class, in a region of the paper's size; a larger image gives more
PER_CLASS = 50_000


@dataclass(frozen=True)
class Examples:
    """Labelled pixels of some regions, in random order, with as many vein as background."""

    images: FloatArray
    maps: IntArray  # every pixel's label
    centres: IntArray  # rows of (image, y, x)

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def labels(self) -> IntArray:
        return self.maps[tuple(self.centres.T)]


def unanimous_labels(share: FloatArray, masks: BoolArray, votes: int = len(BASELINES)) -> IntArray:
    """Label the finger pixels on which at least `votes` baselines agree, given the share that say vein."""
    ayes = np.rint(share * len(BASELINES))
    agreed = [masks & (ayes >= votes), masks & (len(BASELINES) - ayes >= votes)]
    return np.select(agreed, [VEIN, BACKGROUND], UNLABELLED).astype(np.int8)


def label_regions(images: FloatArray, masks: BoolArray, votes: int) -> IntArray:
    """Run the baselines and take their vote."""
    codes = [detect_unscaled(images, masks, name)[1] for name in BASELINES]
    return unanimous_labels(np.mean(codes, axis=0), masks, votes)


def draw_examples(images: FloatArray, labels: IntArray, per_class: int, rng: np.random.Generator) -> Examples:
    """Up to 80 vein pixels an image and as many background ones, then at most `per_class` of each in all."""
    pairs, per_image = [], round(PER_IMAGE * max(1, paper_areas(labels)))
    for index, image_labels in enumerate(labels):
        classes = [np.flatnonzero(image_labels == label) for label in (BACKGROUND, VEIN)]
        count = min(per_image, *map(len, classes))
        pairs.append(index * image_labels.size + np.stack([rng.permutation(c)[:count] for c in classes], 1))
    # The classes alternate, so any prefix is balanced.
    pixels = rng.permutation(np.concatenate(pairs))[:per_class].ravel()
    if len(pixels) < 10:
        raise InputError(f"the baselines agree on only {len(pixels) // 2} vein pixels; set votes to 6")
    centres = np.stack(np.unravel_index(pixels, labels.shape), axis=1)
    return Examples(images, labels, centres)
