"""The distances of an experiment, and which images each is between."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.threads import spans
from fvlib.data.dataset import Sample, finger_numbers, shows_any

AT_ONCE = 2**22  # scores: temporary arrays stay small however many there are


def _no_pairs() -> IntArray:
    return np.empty((0, 2), np.uint8)


@dataclass(frozen=True)
class Scores:
    """Distances between images of one finger, and of different fingers. A failure is infinite.

    The pairs are rows of (gallery, probe) indices into `samples`, and are empty where that is not known.
    """

    genuine: FloatArray
    impostor: FloatArray
    genuine_pairs: IntArray = field(default_factory=_no_pairs)
    impostor_pairs: IntArray = field(default_factory=_no_pairs)
    samples: tuple[Sample, ...] = ()
    unordered: bool = False  # whether a pair stands for its reverse too

    def runs(self, genuine: bool, most: int = AT_ONCE) -> Iterator[tuple[FloatArray, IntArray]]:
        """One kind of distances with their pairs, a few million at a time."""
        distances = self.genuine if genuine else self.impostor
        pairs = self.genuine_pairs if genuine else self.impostor_pairs
        return ((distances[run], pairs[run]) for run in spans(len(distances), most))

    def among(self, fingers: Collection[str]) -> Scores:
        """The scores between images of these fingers."""
        chosen = shows_any(self.samples, fingers)

        def between_chosen(genuine: bool) -> BoolArray:
            runs = [chosen[pairs[:, 0]] & chosen[pairs[:, 1]] for _, pairs in self.runs(genuine)]
            return np.concatenate([np.zeros(0, bool), *runs])

        return self.where(between_chosen(genuine=True), between_chosen(genuine=False))

    def where(self, same: BoolArray, different: BoolArray) -> Scores:
        """The genuine and the impostor scores that these two masks keep."""
        return replace(
            self,
            genuine=self.genuine[same],
            impostor=self.impostor[different],
            genuine_pairs=self.genuine_pairs.compress(same, axis=0),
            impostor_pairs=self.impostor_pairs.compress(different, axis=0),
        )


def scores_of_pairs(
    distances: FloatArray, pairs: IntArray, same: BoolArray, samples: Sequence[Sample], unordered: bool
) -> Scores:
    return Scores(distances[same], distances[~same], pairs[same], pairs[~same], tuple(samples), unordered)


def mean_over_templates(scores: Scores) -> Scores:
    """One score for each probe and enrolled finger: the mean over that finger's usable templates."""
    finger = finger_numbers(scores.samples)
    pairs = np.concatenate([scores.genuine_pairs, scores.impostor_pairs])
    distances = np.concatenate([scores.genuine, scores.impostor])
    enrolled_finger, probe = finger[pairs[:, 0]], pairs[:, 1]
    keys = enrolled_finger * len(finger) + probe
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    usable = np.isfinite(distances)
    total = np.bincount(group, np.where(usable, distances, 0))
    count = np.bincount(group, usable)
    means = np.where(count > 0, total / np.maximum(count, 1), np.inf)
    return scores_of_pairs(means, pairs[first], first < len(scores.genuine), scores.samples, unordered=False)


def side_by_side(parts: Sequence[Scores]) -> Scores:
    """The scores of experiments on different samples, such as folds, as one set."""
    if len(parts) == 1:
        return parts[0]
    samples = tuple(sample for part in parts for sample in part.samples)
    starts = np.cumsum([0, *(len(part.samples) for part in parts[:-1])], dtype=np.uint32)
    moved = [
        Scores(p.genuine, p.impostor, p.genuine_pairs + start, p.impostor_pairs + start, samples, p.unordered)
        for p, start in zip(parts, starts, strict=True)
    ]
    return pooled(moved)


def pooled(parts: Sequence[Scores]) -> Scores:
    """The scores of several experiments on the same samples."""
    return Scores(
        genuine=np.concatenate([part.genuine for part in parts]),
        impostor=np.concatenate([part.impostor for part in parts]),
        genuine_pairs=np.concatenate([part.genuine_pairs for part in parts]),
        impostor_pairs=np.concatenate([part.impostor_pairs for part in parts]),
        samples=parts[0].samples,
        unordered=parts[0].unordered,
    )
