"""Identification: where a probe's own finger ranks among those that it was compared with."""

from collections.abc import Iterator, Sequence

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.data.dataset import Sample, finger_numbers
from fvlib.evaluation.scores import Scores


def ranks(scores: Scores) -> FloatArray:
    """For each probe that has a genuine score, 1 + the number of other fingers that are at least as near.

    A finger is as near as its nearest image. A failure's rank is infinite. With unordered pairs, every image
    is a probe against all the others.
    """
    finger, count = finger_numbers(scores.samples), len(scores.samples)
    own = np.full(count, np.nan)
    rivals = np.zeros((count, finger.max() + 1), bool)
    for distances, _, probes in directed(scores, genuine=True):
        np.fmin.at(own, probes, distances)
    for distances, gallery, probes in directed(scores, genuine=False):
        nearer = distances <= own[probes]
        rivals[probes[nearer], finger[gallery[nearer]]] = True
    rank = np.where(np.isinf(own), np.inf, 1 + rivals.sum(axis=1))
    has_genuine = ~np.isnan(own)
    return rank[has_genuine]


def cmc(scores: Scores, most: int) -> FloatArray:
    """The share of probes whose finger is among the nearest 1, 2, … `most`."""
    return (ranks(scores)[:, None] <= np.arange(1, most + 1)).mean(axis=0)


def meets_every_finger(scores: Scores) -> bool:
    """Whether each probe was compared with every enrolled finger. If not, a rank would flatter."""
    if not scores.samples:
        return False
    finger = finger_numbers(scores.samples)
    kinds = scores.genuine_pairs, scores.impostor_pairs
    enrolled = np.unique(np.concatenate([finger[np.unique(pairs[:, 0])] for pairs in kinds]))
    probes = np.unique(np.concatenate([np.unique(pairs[:, 1]) for pairs in kinds]))
    if len(enrolled) * len(probes) > sum(map(len, kinds)):
        return False
    met = np.zeros((len(enrolled), len(probes)), bool)
    for _, pairs in (*scores.runs(genuine=True), *scores.runs(genuine=False)):
        met[np.searchsorted(enrolled, finger[pairs[:, 0]]), np.searchsorted(probes, pairs[:, 1])] = True
    return bool(met.all())


def is_every_pair_once(pairs: IntArray, samples: Sequence[Sample]) -> bool:
    """Whether the images fall into sets that each show every finger, with all of a set's pairs one way round.

    `all-pairs` makes one such set, and `one-session` one for each session.
    """
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    first = np.arange(len(samples))  # of each image's set
    np.minimum.at(first, high, low)
    sizes = np.bincount(first)
    if not len(pairs) or len(pairs) != (sizes * (sizes - 1) // 2).sum():
        return False
    finger = finger_numbers(samples)
    shown = set(zip(first.tolist(), finger.tolist(), strict=True))
    return bool(
        len(shown) == np.count_nonzero(sizes) * (finger.max() + 1)
        and ((low < high) & (first[low] == first[high])).all()
        and np.diff(np.sort(low.astype(np.int64) * len(samples) + high)).all()
    )


def directed(scores: Scores, genuine: bool) -> Iterator[tuple[FloatArray, IntArray, IntArray]]:
    """Runs of distances, with their gallery images and probes. An unordered pair comes both ways round."""
    for distances, pairs in scores.runs(genuine):
        yield distances, pairs[:, 0], pairs[:, 1]
        if scores.unordered:
            yield distances, pairs[:, 1], pairs[:, 0]
