"""Identification: where a probe's own finger ranks among those that it was compared with."""

from collections.abc import Iterator

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.data.dataset import finger_numbers
from fvlib.evaluation.scores import Scores


def ranks(scores: Scores) -> FloatArray:
    """For each probe that has a genuine score, 1 + the number of other fingers that are at least as near.

    A finger is as near as its nearest image. A failure's rank is infinite. With unordered pairs, every image
    is a probe against all the others.
    """
    finger, count = finger_numbers(scores.samples), len(scores.samples)
    own = np.full(count, np.nan)
    rivals = np.zeros((count, finger.max() + 1), bool)
    for distances, _, probes in _directed(scores, genuine=True):
        np.fmin.at(own, probes, distances)
    for distances, gallery, probes in _directed(scores, genuine=False):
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


def _directed(scores: Scores, genuine: bool) -> Iterator[tuple[FloatArray, IntArray, IntArray]]:
    for distances, pairs in scores.runs(genuine):
        yield distances, pairs[:, 0], pairs[:, 1]
        if scores.unordered:
            yield distances, pairs[:, 1], pairs[:, 0]
